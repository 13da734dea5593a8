import { expect, test } from "vitest"
import { seed } from "./test-support/seed.ts"
import { serve } from "./test-support/serve.ts"

const ended = async ({ api }, { id }) => {
  await expect.poll(() => api.getBulk(id), { timeout: 20_000 }).toHaveProperty("finishedAt")
  return api.getBulk(id)
}

test("a selection gets a result for each run, and each command is audited", async () => {
  const box = await serve()
  const [parked, done] = [await box.run("Wait", {}, "suspended"), await box.run("Echo", { value: 1 }, "completed")]
  const ids = [parked.id, done.id, "nobody", parked.id]
  const bulk = await ended(box, await box.api.startBulk({ action: "quarantine", reason: "Incident 7", ids }))
  expect(bulk).toMatchObject({ state: "finished", total: 3, done: 1, refused: 2 })
  expect((await box.api.listBulkResults(bulk.id)).items).toMatchObject([
    { runId: parked.id, outcome: "done" },
    { runId: done.id, outcome: "refused", code: "run_ended" },
    { runId: "nobody", outcome: "refused", code: "run_not_found" }
  ])
  const { nextCursor: cursor } = await box.api.listBulkResults(bulk.id, { outcome: "refused", limit: 1 })
  expect(await box.api.listBulkResults(bulk.id, { outcome: "refused", cursor })).toMatchObject({
    items: [{ runId: "nobody" }],
    nextCursor: null
  })
  expect(await box.database.audit.findMany({ where: { action: "quarantine" } })).toMatchObject([
    { runId: parked.id, actor: bulk.actor, reason: "Incident 7" }
  ])

  expect(
    await ended(box, await box.api.startBulk({ action: "resume", filter: { status: "quarantined" } }))
  ).toMatchObject({ done: 1 })
  await box.reaches(parked.id, "suspended")
})

test("a filter leaves out the runs that it names, from a count and from a command", async () => {
  const box = await serve()
  const ids = ["a", "a,b", "b &=é", "c"]
  for (const id of ids) await box.api.startRun({ flow: "Wait", payload: {}, id })
  const counted = async (except) => (await box.api.countRuns({ except })).count
  expect([await counted("a,b"), await counted(["c", "nobody"]), await counted("a\0b")]).toEqual([3, 3, 4])
  const filter = { flow: "Wait", except: ["a,b", "b &=é"] }
  const bulk = await ended(box, await box.api.startBulk({ action: "cancel", filter, atMost: 2 }))
  expect((await box.api.listBulkResults(bulk.id)).items.map(({ runId }) => runId)).toEqual(["a", "c"])
})

test("a filter takes all that matched when it was counted or given, and no later run", async () => {
  const box = await serve()
  await Promise.all(Array.from({ length: 60 }, () => box.api.startRun({ flow: "Wait", payload: {} })))
  const other = await box.run("Nap", {}, "suspended")
  const filter = { flow: "Wait" }
  const { asOf } = await box.api.countRuns(filter)
  const afterCount = await box.run("Wait", {}, "suspended")
  expect(await ended(box, await box.api.startBulk({ action: "cancel", filter, asOf }))).toMatchObject({
    total: 60,
    done: 60
  })
  for (const { id } of [other, afterCount]) expect((await box.api.getRun(id)).status).toBe("suspended")

  const given = await box.api.startBulk({ action: "cancel", filter })
  const afterCommand = await box.run("Wait", {}, "suspended")
  expect(await ended(box, given)).toMatchObject({ total: 61, done: 1, refused: 60 })
  expect((await box.api.getRun(afterCommand.id)).status).toBe("suspended")
})

test("a filter that has come to match more runs than were confirmed touches none", async () => {
  const box = await serve()
  const [first, second] = [await box.run("Wait", {}, "suspended"), await box.run("Wait", {}, "suspended")]
  const filter = { status: "quarantined" }
  await box.api.quarantine(first.id, "Held")
  const { count, asOf } = await box.api.countRuns(filter)
  await box.api.quarantine(second.id, "Held later")
  const cancel = (atMost) => box.api.startBulk({ action: "cancel", filter, asOf, atMost })
  await expect(cancel(count)).rejects.toMatchObject({ status: 409, code: "more_runs_match" })
  expect(await box.api.countRuns(filter)).toMatchObject({ count: 2 })
  expect(await ended(box, await cancel(2))).toMatchObject({ total: 2, done: 2 })
})

const underWay = async () => {
  const box = await serve({ begin: false })
  await seed(box.database, 3_000, Date.now())
  const bulk = await box.api.startBulk({ action: "resume", filter: { status: "completed" } })
  while ((await box.api.getBulk(bulk.id)).refused === 0) await new Promise(setImmediate)
  return { box, bulk }
}

test("requests are served while it works, it passes over runs that have moved on, and it can be stopped", async () => {
  const { box, bulk } = await underWay()
  await box.database.run.updateMany({ data: { status: "suspended" } })
  const moved = async () =>
    (await box.api.listBulkResults(bulk.id, { limit: 1000 })).items.some(({ code }) => code === "no_longer_matches")
  while (!(await moved())) await new Promise(setImmediate)
  await box.api.stopBulk(bulk.id)
  const { state, refused, total } = await ended(box, bulk)
  expect(state).toBe("stopped")
  expect(refused).toBeLessThan(total)
})

test("a restart leaves it interrupted, and says which runs it had not reached", async () => {
  const { box, bulk } = await underWay()
  await box.stop()
  const { api } = await serve({ url: box.url, begin: false })
  expect(await api.getBulk(bulk.id)).toMatchObject({ state: "interrupted" })
  expect((await api.listBulkResults(bulk.id, { outcome: "pending", limit: 1 })).items).toHaveLength(1)
})

test.each([
  [{ action: "cancel" }, "ids_or_filter"],
  [{ action: "cancel", ids: [], filter: {} }, "ids_or_filter"],
  [{ action: "cancel", filter: { flwo: "Wait" } }, "invalid_body"],
  [{ action: "cancel", filter: { flow: "" } }, "blank_filter"],
  [{ action: "cancel", filter: { q: "\u001b" } }, "blank_filter"],
  [{ action: "cancel", filter: { status: [] } }, "blank_filter"],
  [{ action: "quarantine", ids: [], reason: " " }, "reason_required"]
])("%j is refused", async (body, code) => {
  const box = await serve()
  expect(await (await box.post("/api/v1/bulk", JSON.stringify(body))).json()).toMatchObject({ code })
})
