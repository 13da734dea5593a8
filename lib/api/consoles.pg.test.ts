import * as Context from "effect/Context"
import { describe, expect, test } from "vitest"
import { EngineStatus } from "../engine/runtime/EngineStatus.ts"
import { scratchSchema } from "../store/database/test-support/postgres.ts"
import { webhookTo } from "../notify/test-support/office.ts"
import { httpReceiver } from "../notify/test-support/receivers.ts"
import { accept, ask, join, listen, signIn } from "./test-support/people.ts"
import { seed } from "./test-support/seed.ts"
import { asAdmin, cookieOf, serve } from "./test-support/serve.ts"

const serveTwo = (options = {}) => {
  const url = scratchSchema()
  return Promise.all([serve({ url, ...options }), serve({ url, ...options })])
}

const statusesOf = async (replies) => (await Promise.all(replies)).map(({ status }) => status).toSorted((a, b) => a - b)

describe("two consoles on one database", () => {
  test("each prints a link, one of which makes the first admin, whose session both accept and both end", async () => {
    const [one, two] = await serveTwo()
    const [first, second] = [await one.link(), await two.link()]
    const session = cookieOf(await two.send(first))
    expect((await one.send(second)).headers.has("set-cookie")).toBe(false)
    const links = [await one.link(), await two.link()]
    const replies = await Promise.all([one.send(links[0]), two.send(links[1])])
    expect(replies.filter((reply) => reply.headers.has("set-cookie"))).toHaveLength(1)
    expect(await one.database.user.count()).toBe(1)

    const next = await listen(one, session)
    await two.post("/api/auth/sign-out", "{}", session)
    expect(await next()).toBeUndefined()
  })

  test("an invitation works once, one admin stays, and guesses count together", async () => {
    const [one, two] = await serveTwo()
    const { link } = await one.api.invite({ email: "cy@example.com", role: "viewer" })
    expect(await statusesOf([accept(one, link), accept(two, link)])).toEqual([204, 404])

    const admins = [await join(one, "ann", "admin"), await join(two, "bob", "admin")]
    await Promise.allSettled([one.api.removePerson(admins[0].id), two.api.removePerson(admins[1].id)])
    expect(await one.database.user.count({ where: { role: "admin" } })).toBe(1)
    const made = await Promise.allSettled([one, two].map(({ api }) => api.createGroup("finance")))
    expect(made.flatMap(({ reason }) => reason?.code ?? [])).toEqual(["name_taken"])

    const guesses = Array.from({ length: 12 }, (_, at) => signIn(at % 2 ? one : two, "cy@example.com", "a wrong guess"))
    expect(await statusesOf(guesses)).toEqual([...Array(10).fill(401), 429, 429])
  })

  test("each hears of the other's runs, and of its changes to people", async () => {
    const [one, two] = await serveTwo()
    const next = await listen(one, asAdmin)
    await two.api.startRun({ flow: "Wait", payload: {}, id: "there" })
    for (let change; !change?.runs.includes("there") && !change?.everything;) change = await next()
    await two.reaches("there", "suspended")
    await two.api.createGroup("finance")
    for (let change; !change?.everything;) change = await next()
    expect((await one.api.listRuns({ q: "there" })).items).toMatchObject([{ status: "suspended" }])
  })

  test("every run is indexed and counted once, though a lower number commits after a higher", async () => {
    const boxes = await serveTwo({ begin: false })
    const [{ database }] = boxes
    const totals = () => Promise.all(boxes.map(async ({ api }) => (await api.getOverview("30d")).totals))
    const add = (client, id) =>
      client.run.create({
        data: { id, flow: "f", status: "quarantined", code: "", createdAt: Date.now(), updatedAt: 0 }
      })
    await seed(database, 1_200, Date.now())
    await database.$transaction(async (slow) => {
      await add(slow, "tortoise")
      await add(database, "hare")
      for (let passes = 0; passes < 3; passes++) await totals()
    })
    const [first, second] = await totals()
    const { from } = await boxes[0].api.getOverview("30d")
    expect(first).toMatchObject({
      started: await database.run.count({ where: { createdAt: { gte: from } } }),
      completed: await database.run.count({ where: { status: "completed", finishedAt: { gte: from } } })
    })
    expect(second).toEqual(first)
    expect((await boxes[1].api.listRuns({ q: "tortoise" })).items).toHaveLength(1)
    expect(await database.setting.findUnique({ where: { name: "indexed_through" } })).toMatchObject({ value: "1202" })
  })

  test("a bulk command outlasts another's start, is stopped from it, and is interrupted if its process dies", async () => {
    const one = await serve({ begin: false })
    await seed(one.database, 300, Date.now())
    // Until the table is free, the command cannot find its runs.
    const { two, bulk } = await one.database.$transaction(async (tx) => {
      await tx.$executeRaw`SET LOCAL idle_in_transaction_session_timeout = 0`
      await tx.$executeRaw`LOCK "Quarantine"`
      const bulk = await one.api.startBulk({ action: "resume", filter: { cause: "plan_changed" } })
      const two = await serve({ url: one.url, begin: false })
      expect(await two.api.stopBulk(bulk.id)).toMatchObject({ state: "selecting" })
      return { two, bulk }
    })
    await expect
      .poll(() => two.api.getBulk(bulk.id), { timeout: 20_000 })
      .toMatchObject({ state: "stopped", refused: 0 })

    const leftBy = async (owner) => {
      const data = { action: "cancel", actor: "ann", state: "running", createdAt: 0, owner }
      return (await two.api.getBulk(String((await two.database.bulk.create({ data })).id))).state
    }
    expect(await leftBy(Context.get(one.services, EngineStatus).workerId)).toBe("running")
    expect(await leftBy("a worker that has gone")).toBe("interrupted")
  })

  test("each notice is sent once, and both show that it was", async () => {
    const receiver = await httpReceiver()
    const boxes = await serveTwo({ env: webhookTo(receiver.url) })
    await Promise.all(Array.from({ length: 12 }, (_, at) => ask(boxes[at % 2])))
    for (const { api } of boxes) {
      await expect.poll(() => api.listDeliveries(), { timeout: 20_000 }).toMatchObject({ counts: { delivered: 12 } })
    }
    expect(receiver.items).toHaveLength(12)
  })
})
