import * as Effect from "effect/Effect"
import { expect, test } from "vitest"
import { DurableClock, DurableDeferred, HumanTask } from "../flow/index.ts"
import { ask, idsOf } from "./test-support/people.ts"
import { serve } from "./test-support/serve.ts"

test("open tasks are listed by page and by run, with a count of all", async () => {
  const box = await serve()
  const first = await ask(box, { kind: "select", options: ["a", "b"], timeoutMs: 3_600_000 })
  const second = await ask(box)
  await box.run("Wait", {}, "suspended")
  expect(first).toMatchObject({ flow: "Ask", name: "review", prompt: "Go on?", options: ["a", "b"], attempt: 1 })
  expect(first.deadline).toBeGreaterThan(first.openedAt)

  const page = await box.api.listTasks({ limit: 1 })
  expect(page).toMatchObject({ items: [first], total: 2 })
  expect(await box.api.listTasks({ cursor: page.nextCursor })).toEqual({ items: [second], nextCursor: null, total: 2 })
  expect(await box.api.listTasks({ run: second.runId })).toEqual({ items: [second], nextCursor: null, total: 1 })
  expect((await box.api.listTasks({ run: "nobody" })).items).toEqual([])
})

test("tasks are paged by deadline, with none last, and the next one is the most pressing other", async () => {
  const box = await serve()
  const asked = []
  for (const request of [{}, { timeoutMs: 9e6 }, {}, { timeoutMs: 1e6 }]) asked.push((await ask(box, request)).id)
  const order = [asked[3], asked[1], asked[0], asked[2]]
  expect(await box.api.nextTask(order[0])).toMatchObject({ task: { id: order[1] }, remaining: 3 })

  // Each is answered as it is reached, which must not make the paging skip another.
  let cursor
  for (const id of order) {
    const page = await box.api.listTasks({ view: "mine", limit: 1, cursor })
    expect(await idsOf(page)).toEqual([id])
    await box.api.answer(id, true)
    cursor = page.nextCursor
  }
  expect([cursor, await box.api.nextTask(order[3])]).toEqual([null, { remaining: 0 }])
  const latest = await box.api.listTasks({ view: "answered", limit: 3 })
  const rest = await idsOf(box.api.listTasks({ view: "answered", cursor: latest.nextCursor }))
  expect([...(await idsOf(latest)), ...rest]).toEqual(order.toReversed())
})

test("a search finds each of its words in any case, and takes none of them for a pattern", async () => {
  const box = await serve()
  const { id } = await ask(box, { prompt: 'Refund "Émile" 5% [now]?', context: { order: "A-17" } })
  await ask(box)
  for (const q of ['"éMILE" refund', "5%", "[now]?", "a-17"])
    expect(await idsOf(box.api.listTasks({ q })), q).toEqual([id])
  for (const q of ["r*d", "r_fund", "refund other", "\0"]) expect((await box.api.listTasks({ q })).total, q).toBe(0)
})

test("a damaged question does not stop the list", async () => {
  const box = await serve()
  const [damaged, sound] = [await ask(box), await ask(box)]
  await box.database.wait.update({ where: { id: Number(damaged.id) }, data: { detail: "{" } })
  expect(await box.api.listTasks({ view: "mine", q: "go" })).toMatchObject({ items: [{ id: sound.id }], total: 1 })
})

test("a task of a quarantined run closes at its deadline", async () => {
  const box = await serve()
  const task = await ask(box, { timeoutMs: 1e6 })
  await box.api.quarantine(task.runId, "checking")
  await box.database.wait.update({ where: { id: Number(task.id) }, data: { wakeAt: Date.now() - 1 } })
  expect(await box.api.countTasks()).toEqual({ mine: 0, all: 0 })
  expect((await box.api.getTask(task.id)).closed.reason).toBe("timed_out")
})

test.each([
  [{ kind: "confirm" }, "yes", false],
  [{ kind: "ask" }, 1, ""],
  [{ kind: "select", options: ["a", "b"] }, "c", "b"],
  [{ kind: "json", schema: { type: "integer" } }, 0.5, 0],
  [{ kind: "json", schema: { type: "null" } }, 0, null]
])("a task of %j refuses %j without spending an attempt, and takes %j", async (request, misfit, answer) => {
  const box = await serve()
  const task = await ask(box, request)
  await expect(box.api.answer(task.id, misfit)).rejects.toMatchObject({ status: 422, code: "invalid_answer" })
  expect(await box.api.getTask(task.id)).toEqual(task)

  expect((await box.api.answer(task.id, answer)).closed).toMatchObject({
    reason: "answered",
    by: "admin token",
    answer
  })
  expect((await box.reaches(task.runId, "completed")).result).toBe(answer)
  expect((await box.api.listTasks()).total).toBe(0)
})

test("of answers given at once, only the one that is recorded succeeds", async () => {
  const box = await serve()
  const task = await ask(box, { kind: "ask" })
  const replies = await Promise.allSettled(["a", "b", "c", "d"].map((value) => box.api.answer(task.id, value)))
  const { result } = await box.reaches(task.runId, "completed")
  expect(replies.map((reply) => reply.reason?.status ?? 200)).toEqual(
    ["a", "b", "c", "d"].map((value) => (value === result ? 200 : 409))
  )
  expect(replies.find(({ reason }) => reason).reason.message).toBe("admin token has answered this question.")
})

test("cancelling a run closes its task, which says why and refuses a late answer", async () => {
  const box = await serve()
  const task = await ask(box)
  await box.api.interrupt(task.runId)
  expect(await box.api.listTasks()).toEqual({ items: [], nextCursor: null, total: 0 })
  expect((await box.api.getTask(task.id)).closed.reason).toBe("run_cancelled")
  await expect(box.api.answer(task.id, true)).rejects.toMatchObject({ status: 409, code: "task_closed" })
})

test("a task that timed out says so", async () => {
  const box = await serve()
  const { id, runId, name } = await ask(box, { timeoutMs: 3_600_000 })
  // The test fires the deadline's clock itself, so that the question is sure to be open by then.
  const { deferred } = DurableClock.make({ name: `${HumanTask.tag}/${name}`, duration: 0 })
  const token = DurableDeferred.tokenFromExecutionId(deferred, { flow: { _tag: "Ask" }, executionId: runId })
  await Effect.runPromiseWith(box.services)(DurableDeferred.succeed(deferred, { token, value: undefined }))
  await box.reaches(runId, "failed")
  expect((await box.api.getTask(id)).closed.reason).toBe("timed_out")
  expect((await box.api.listTasks({ view: "answered" })).total).toBe(0)
  await expect(box.api.answer(id, true)).rejects.toMatchObject({ status: 409 })
})

test("a wait that is no question cannot be answered as a task", async () => {
  const box = await serve()
  const run = await box.run("Wait", {}, "suspended")
  await expect(box.api.answer(run.waits[0].id, 1)).rejects.toMatchObject({ status: 404 })
})
