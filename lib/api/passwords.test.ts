import { expect, test } from "vitest"
import { webhookTo } from "../notify/test-support/office.ts"
import { httpReceiver } from "../notify/test-support/receivers.ts"
import { sha256 } from "../plan/digest.ts"
import { forgetRuns } from "../store/listing/intake.ts"
import { watermarkSetting } from "../store/listing/watermark.ts"
import { maskedValue } from "./client.ts"
import { passwordFlows } from "./test-support/passwordFlows.ts"
import { asAdmin, serve } from "./test-support/serve.ts"

const password = 'zebra"one'
const answer = { user: "ada", login: { password }, spares: [7, "zebra-two"] }
const maskedAnswer = { user: "ada", login: { password: maskedValue }, spares: [7, maskedValue] }
const keyed = { token: "zebra-arbez-token", order: "order-17" }
const secrets = /zebra|arbez/i

const openTask = async ({ api, until }, name) => {
  const named = async () => (await api.listTasks()).items.find((task) => task.name === name)
  return until(named, Boolean)
}

/** Leaves `Parent` parked on its child's question, which quotes the password. */
const plant = async (box) => {
  const ids = {}
  for (const [flow, status] of [["Failing", "failed"], ["Parking", "suspended"], ["Parent"]]) {
    ids[flow] = (await box.api.startRun({ flow, payload: {} })).id
    await box.api.answer((await openTask(box, "login")).id, answer)
    if (status === "failed") await box.reaches(ids[flow], status)
    else if (status)
      await box.until(
        () => box.api.getRun(ids[flow]),
        (run) => run.waitReason === "failure"
      )
  }
  const check = await openTask(box, "check")
  await box.reaches(check.runId, "suspended")
  ids.ByToken = (await box.run("ByToken", keyed, "completed")).id
  ids.ensured = (await box.run("ByOrder", keyed, "completed", { key: `mine:${keyed.token.toUpperCase()}` })).id
  await box.run("ByOrder", keyed, "completed")
  return { ids, check }
}

/** The reply of every GET route of the API, for every run, round, node, wait and task. */
const everyReply = async ({ api, send }) => {
  const { paths } = await (await send("/api/openapi.json", { headers: asAdmin })).json()
  const routes = Object.keys(paths).filter(
    (path) => paths[path].get && path.startsWith("/api/v1/") && !path.endsWith("/events")
  )
  const addresses = new Set(routes.filter((route) => !route.includes("{")))
  for (const route of routes) {
    if (route.includes("export")) for (const format of ["csv", "json"]) addresses.add(`${route}?format=${format}`)
  }
  addresses.add("/api/v1/tasks?view=answered")
  const add = (part, id, query = "", waitId = "") => {
    for (const route of routes.filter((each) => each.includes(part)))
      addresses.add(route.replace("{id}", id).replace("{waitId}", waitId) + query)
  }
  for (const { id } of (await api.listRuns({ limit: 100 })).items) {
    const { rounds, waits } = await api.getRun(id)
    add("/runs/{id}", id)
    for (const wait of waits) add("{waitId}", id, "", wait.id)
    for (const { taskId } of (await api.getHistory(id, { limit: 200 })).items) if (taskId) add("/tasks/{id}", taskId)
    for (let round = 0; round < rounds; round++) {
      for (const node of (await api.getGraph(id, { round })).nodes) {
        add("/node", id, `?round=${round}&node=${node.id}`)
        if (node.kind === "ActionCall") add("/retry-preview", id, `?round=${round}&node=${node.id}`)
      }
    }
  }
  const replies = []
  for (const address of addresses)
    replies.push(`${address} ${await (await send(address, { headers: asAdmin })).text()}`)
  for (const { id } of (await api.listRuns({ limit: 100 })).items)
    replies.push(JSON.stringify(await api.previewAdoption(id).catch(String)))
  return replies
}

const expectNoSecret = async (box) => {
  const replies = await everyReply(box)
  expect(replies.filter((reply) => secrets.test(reply))).toEqual([])
  for (const shown of [
    JSON.stringify(maskedAnswer),
    "Is <redacted> right?",
    "Using <redacted>",
    "The bank refused",
    '"key":"order-17"'
  ])
    expect(replies.join()).toContain(shown)
  for (const [q, count] of [
    ["zebra", 0],
    ["arbez", 0],
    ["order-17", expect.toSatisfy((found) => found > 0)]
  ])
    expect([q, (await box.api.countRuns({ q })).count]).toEqual([q, count])
  const tasksWith = async (q) => {
    const pages = await Promise.all(["all", "answered"].map((view) => box.api.listTasks({ view, q })))
    return pages.flatMap(({ items }) => items).length
  }
  expect([await tasksWith("zebra"), await tasksWith("right?")]).toEqual([0, 1])
}

test("a password answer, and a key made from a secret, reach the flow and no reader", async () => {
  const { flows, used, logged, Asker } = passwordFlows()
  const hook = await httpReceiver()
  const first = await serve({ flows, env: webhookTo(hook.url) })
  const { ids, check } = await plant(first)
  expect((await first.run("ByReversedToken", keyed, "completed")).key).toBe(maskedValue)
  while (!hook.items.some(({ body }) => body.includes("right?"))) await hook.atLeast(hook.items.length + 1)
  await expectNoSecret(first)

  const box = await first.restart()
  await box.api.answer(check.id, true)
  const parent = await box.reaches(ids.Parent, "completed")
  expect([parent.result, used]).toEqual([maskedValue, [password, password]])
  expect((await box.api.startRun({ flow: "ByToken", payload: keyed })).id).toBe(ids.ByToken)
  const conflict = await box.api.startRun({ flow: "ByToken", payload: { ...keyed, order: "other" } }).catch(String)
  const asker = parent.children.find(({ flow }) => flow === "Asker")
  await expect(box.api.flow(Asker).run(asker.id).result()).rejects.toMatchObject({ code: "outcome_masked" })
  await expectNoSecret(box)
  expect(JSON.stringify([conflict, logged, hook.items])).not.toMatch(secrets)
  expect(logged.join()).toContain("Using <redacted>")
}, 120_000)

test("running a child again copies its password on the server", async () => {
  const { flows, used } = passwordFlows()
  const box = await serve({ flows })
  const { check } = await plant(box)
  const { id, waits } = await box.run("Child", { text: maskedValue }, "suspended", { secretsFrom: check.runId })
  await box.api.answer(waits[0].taskId, true)
  expect(await box.reaches(id, "completed")).toMatchObject({ payload: { text: maskedValue }, result: maskedValue })
  expect(used).toEqual([password, password])
  const edited = { flow: "Child", payload: { text: `${maskedValue}!` }, secretsFrom: check.runId }
  await expect(box.api.startRun(edited)).rejects.toMatchObject({ code: "secret_missing" })
})

/** Takes out every note of where a password is, and puts back what 0.1.0 stored in clear. */
const storeAsEarlier = async ({ database }, ids) => {
  const without = (text, field) => text && JSON.stringify({ ...JSON.parse(text), [field]: undefined })
  for (const { runNo, round, seq, kind, ...entry } of await database.entry.findMany()) {
    const exit = without(entry.exit, "passwords")
    const data = kind === "nodes" ? entry.data : without(entry.data, "inputPasswords")
    const earlier = data.replace(sha256(entry.exit ?? ""), sha256(exit ?? "")).replaceAll(maskedValue, "zebra-two")
    await database.entry.updateMany({ where: { runNo, round, seq }, data: { data: earlier, exit } })
  }
  for (const { id, detail } of await database.wait.findMany())
    await database.wait.update({ where: { id }, data: { detail: without(without(detail, "passwords"), "searchText") } })
  for (const { id, detail } of await database.audit.findMany({ where: { action: "answer" } }))
    await database.audit.update({ where: { id }, data: { detail: JSON.stringify({ ...JSON.parse(detail), answer }) } })
  await database.audit.create({
    data: { at: 1, actor: "ada", action: "answer", detail: JSON.stringify({ task: 999, answer }) }
  })
  for (const id of [ids.ByToken, ids.ensured])
    await database.run.update({ where: { id }, data: { key: `a-${keyed.token}` } })
  await database.setting.delete({ where: { name: "secrets_masked" } })
}

test("what 0.1.0 stored in clear is masked by the upgrade, and its runs finish", async () => {
  const { flows, used } = passwordFlows()
  const first = await serve({ flows })
  const { ids, check } = await plant(first)
  await storeAsEarlier(first, ids)
  // A search waits for the index, which would otherwise put its watermark back after the next lines.
  await first.api.countRuns({ q: "zebra" })
  await first.database.$transaction(async (tx) => {
    await forgetRuns(
      tx,
      (await tx.run.findMany()).map(({ no }) => no)
    )
    await tx.setting.deleteMany({ where: { name: watermarkSetting } })
  })
  expect((await first.api.countRuns({ q: "zebra" })).count).toBe(3)

  const box = await first.restart()
  await expectNoSecret(box)
  expect((await box.api.startRun({ flow: "ByToken", payload: keyed })).id).toBe(ids.ByToken)
  await box.api.answer(check.id, true)
  expect([(await box.reaches(ids.Parent, "completed")).result, used]).toEqual([maskedValue, [password, password]])
}, 120_000)

test.each([password, "password"])(
  "%s is masked in options, in a schema and as a key, and an answer to the masked question counts",
  async (secret) => {
    const { flows, used } = passwordFlows()
    const box = await serve({ flows })
    const { id } = await box.api.startRun({ flow: "Offering", payload: {} })
    await box.api.answer((await openTask(box, "login")).id, { login: { password: secret } })
    const [pick, fill, keys] = [await openTask(box, "pick"), await openTask(box, "fill"), await openTask(box, "keys")]
    const leaks = async () => (await everyReply(box)).filter((reply) => secrets.test(reply))
    expect(pick.options).toEqual([maskedValue, maskedValue + maskedValue, "none"])
    expect(fill.schema).toMatchObject({ required: [maskedValue], properties: { again: { format: "password" } } })
    expect(await leaks()).toEqual([])
    const refusal = await box.api.answer(pick.id, "other").catch((error) => error)
    expect(refusal).toMatchObject({ code: "invalid_answer", message: expect.not.stringMatching(secrets) })

    expect(await box.api.answer(pick.id, pick.options[1])).toMatchObject({ closed: { answer: pick.options[1] } })
    await box.api.answer(fill.id, { [maskedValue]: maskedValue })
    await box.api.answer(keys.id, true)
    expect((await box.reaches(id, "completed")).result).toEqual({ [maskedValue]: true })
    expect(used).toEqual([JSON.stringify([secret + secret, { [secret]: secret }])])
    expect(await leaks()).toEqual([])
  },
  120_000
)
