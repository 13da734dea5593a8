import { execSync } from "node:child_process"
import { appendFileSync, readdirSync } from "node:fs"
import { join as joinPath } from "node:path"
import { beforeEach, describe, expect, test, vi } from "vitest"
import { scratch } from "../store/database/test-support/databases.ts"
import { onPostgres } from "../store/database/test-support/postgres.ts"
import { accept, join, password, signIn, tokenFor } from "./test-support/people.ts"
import { serve } from "./test-support/serve.ts"

const statusOf = async (box, { headers }) => (await box.send("/api/v1/runs", { headers })).status

beforeEach(() => void vi.stubEnv("XDG_STATE_HOME", scratch()))

describe.skipIf(onPostgres)("a restore of the data directory", () => {
  const setUp = async () => {
    const root = scratch()
    const shell = (command: string) => void execSync(command, { cwd: root })
    const start = (name = "data") => serve({ directory: joinPath(root, name) })
    const backUp = (box) => box.stop().then(() => (shell("cp -a data backup"), start()))
    const restore = (box) => box.stop().then(() => (shell("rm -r data && cp -a backup data"), start()))
    return { box: await start(), start, backUp, restore }
  }

  test("brings back no access that had ended, and keeps the rest", async () => {
    let { box, backUp, restore } = await setUp()
    const [finance] = [await box.api.createGroup("Finance"), await box.api.createGroup("Legal")]
    const [stays, gone] = [await join(box, "stays", "admin", ["finance"]), await join(box, "gone", "admin")]
    const [demoted, promoted] = [await join(box, "demoted", "admin"), await join(box, "promoted", "viewer")]
    const careful = await join(box, "careful", "operator", ["finance"])
    const late = await box.api.invite({ email: "late@example.com", role: "admin", groups: [] })
    const [kept, revoked, owned] = [
      await tokenFor(box, stays, { name: "kept", role: "viewer" }),
      await tokenFor(box, stays, { name: "revoked", role: "viewer" }),
      await tokenFor(box, gone, { name: "owned", role: "admin" })
    ]

    box = await backUp(box)
    await box.api.removePerson(gone.id)
    await box.api.revokeToken(revoked.id)
    await box.api.setRole(demoted.id, "viewer")
    await box.api.setRole(promoted.id, "admin")
    await box.api.changeMembers(finance.id, { remove: [careful.email] })
    await box.api.removeGroup((await box.database.group.findFirstOrThrow({ where: { key: "legal" } })).id)
    await accept(box, late.link)
    await accept(box, (await box.api.renewLink(careful.id)).link, "another horse battery")

    box = await restore(box)
    const statuses = (...callers) => Promise.all(callers.map((caller) => statusOf(box, caller)))
    expect(await statuses(gone, revoked, owned, careful)).toEqual([401, 401, 401, 401])
    expect(await statuses(stays, kept, demoted)).toEqual([200, 200, 200])
    for (const { email } of [gone, careful]) expect((await signIn(box, email, password)).status).toBe(401)
    expect((await accept(box, late.link)).ok).toBe(false)
    expect(await box.database.user.count({ where: { id: { in: [demoted.id, promoted.id] }, role: "viewer" } })).toBe(2)
    expect(await box.database.group.findMany({ include: { people: true } })).toMatchObject([
      { key: "finance", people: [{ email: stays.email }] }
    ])
    expect(await box.database.audit.count({ where: { action: "withdraw_again" } })).toBe(8)

    await accept(box, (await box.api.renewLink(careful.id)).link)
    await box.api.changeMembers(finance.id, { add: [careful.email] })
    box = await box.restart()
    expect((await signIn(box, careful.email)).ok).toBe(true)
    expect(await box.database.user.count({ where: { groups: { some: {} } } })).toBe(2)
  })

  test("prints the first admin's link if its only admin had been removed", async () => {
    let { box, backUp, restore } = await setUp()
    const first = await join(box, "first", "admin")
    box = await backUp(box)
    await join(box, "second", "admin")
    await box.api.removePerson(first.id)
    box = await restore(box)
    expect([await statusOf(box, first), await statusOf(box, { headers: await box.signInByLink() })]).toEqual([401, 200])
  })

  test("takes nothing from the original for what is withdrawn in a copy", async () => {
    let { box, start, backUp } = await setUp()
    const token = await tokenFor(box, box.api, { name: "shop", role: "viewer" })
    box = await backUp(box)
    await (await start("backup")).api.revokeToken(token.id)
    expect(await statusOf(await box.restart(), token)).toBe(200)
  })
})

test("a lost revocation is made again from the data directory's list, also after a torn line", async () => {
  let box = await serve()
  const [one, two] = [
    await tokenFor(box, box.api, { name: "one", role: "viewer" }),
    await tokenFor(box, box.api, { name: "two", role: "viewer" })
  ]
  await box.api.revokeToken(one.id)
  const list = joinPath(box.directory, "withdrawn")
  appendFileSync(joinPath(list, readdirSync(list)[0]), '\n{"action":"rev')
  await box.api.revokeToken(two.id)

  vi.stubEnv("XDG_STATE_HOME", scratch())
  await box.database.$transaction(async (tx) => {
    await tx.apiToken.updateMany({ data: { revokedAt: null } })
    await tx.audit.deleteMany({ where: { action: "revoke_token" } })
    await tx.setting.deleteMany({ where: { name: { startsWith: "withdrawal/" } } })
    await tx.setting.create({ data: { name: "restoreDeclared", value: "An operator has said so." } })
    if (onPostgres) await tx.workerProgress.updateMany({ data: { count: -1 } })
  })
  // A server on PostgreSQL may stay up through a restore.
  if (!onPostgres) box = await box.restart()
  await expect
    .poll(async () => [await statusOf(box, one), await statusOf(box, two)], { timeout: 30_000 })
    .toEqual([401, 401])
})
