import { expect, test } from "vitest"
import { serve } from "./test-support/serve.ts"

const ask = async (box, request = {}) => {
  const run = await box.run("Ask", { request }, "suspended")
  return box.api.getTask(run.waits[0].taskId)
}

test("open tasks are listed oldest first, by page and by run, with a count of all", async () => {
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
  await box.run("Ask", { request: { timeoutMs: 300 } }, "failed")
  const { id } = await box.database.wait.findFirst({ where: { detail: { contains: "question" } } })
  expect((await box.api.getTask(String(id))).closed.reason).toBe("timed_out")
  await expect(box.api.answer(String(id), true)).rejects.toMatchObject({ status: 409 })
})

test("a wait that is no question cannot be answered as a task", async () => {
  const box = await serve()
  const run = await box.run("Wait", {}, "suspended")
  await expect(box.api.answer(run.waits[0].id, 1)).rejects.toMatchObject({ status: 404 })
})
