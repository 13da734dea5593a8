import { expect, test } from "vitest"
import { asAdmin, serve } from "./test-support/serve.ts"

const everyItem = async (read) => {
  const items = []
  for (let cursor; cursor !== null;) {
    const page = await read(cursor)
    items.push(...page.items)
    cursor = page.nextCursor
  }
  return items
}

test("the history says who did what, and is the same by any page size and in either order", async () => {
  const box = await serve()
  const { id, waits } = await box.run("Ask", { request: {} }, "suspended")
  const { name: actor } = await box.api.me()
  await box.api.quarantine(id, "Looks odd")
  await box.api.resume(id)
  await box.api.answer(waits[0].taskId, true)
  await box.reaches(id, "completed")

  const { items } = await box.api.getHistory(id)
  expect(items.filter(({ kind }) => !kind.startsWith("step_"))).toMatchObject([
    { kind: "run_started", subject: "Ask", actor },
    { kind: "wait_opened", reason: "approval", subject: "review", node: waits[0].node },
    { kind: "command", command: "quarantine", actor, message: "Looks odd" },
    { kind: "command", command: "resume", actor },
    { kind: "command", command: "answer", actor, subject: "review" },
    { kind: "wait_ended", actor },
    { kind: "run_completed" }
  ])
  expect(await everyItem((cursor) => box.api.getHistory(id, { limit: 1, cursor }))).toEqual(items)
  const newest = await everyItem((cursor) => box.api.getHistory(id, { order: "newest", limit: 2, cursor }))
  expect(newest[0].kind).toBe("run_completed")
  expect(new Set(newest)).toEqual(new Set(items))
  await expect(box.api.getHistory(id, { cursor: "1_2" })).rejects.toMatchObject({ code: "bad_cursor" })
})

test("the timeline has each attempt and wait, in all rounds or in one", async () => {
  const box = await serve()
  const retrying = await box.run("Retry", {}, "suspended")
  const [{ node, retryAt: until }] = retrying.retrying
  expect(await everyItem((cursor) => box.api.getTimeline(retrying.id, { limit: 1, cursor }))).toMatchObject([
    { kind: "attempt", state: "failed", subject: "Flake", node, until, finishedAt: expect.any(Number) },
    { kind: "wait", state: "waiting", reason: "retry", node, until }
  ])
  expect(retrying.failure).toEqual({ round: 0, node, action: "Flake" })

  const { id } = await box.run("Relay", { value: 1 }, "completed")
  expect(await box.api.getTimeline(id)).toMatchObject({ total: 1, items: [{ round: 1, state: "succeeded" }] })
  expect(await box.api.getTimeline(id, { round: 0 })).toEqual({ total: 0, items: [], nextCursor: null })
  const nap = await box.run("Nap", {}, "suspended")
  expect((await box.api.getTimeline(nap.id)).items).toMatchObject([{ kind: "wait", reason: "timer" }])
})

test("a run with 25,000 events is read in pages, names its failure, and can be cancelled", async () => {
  const box = await serve()
  const { id, failure } = await box.run("Hold", {}, "suspended")
  await box.database.$executeRaw`
    WITH RECURSIVE copies (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < 25000)
    INSERT INTO "Entry" ("runNo", round, seq, kind, "at", "data", "input", "exit")
    SELECT "runNo", round, 1000 + n, kind, "at" + n, replace("data", '"key":"', '"key":"' || n || '-'), "input", "exit"
    FROM copies, "Entry" WHERE kind = 'outcome'`
  const page = await box.api.getHistory(id, { order: "newest" })
  expect(page.items).toHaveLength(50)
  expect(page.items[0]).toMatchObject({ kind: "step_failed", node: failure.node, message: "Declined (why: no funds)" })
  expect(await box.api.getTimeline(id, { limit: 1 })).toMatchObject({ total: 25_002, items: [{ subject: "Break" }] })
  expect((await box.api.getRunBrief(id)).failure).toEqual({ round: 0, node: expect.any(String), action: "Break" })
  await box.api.interrupt(id)
  await box.reaches(id, "cancelled")
}, 60_000)

test("poll answers as flow.poll does", async () => {
  const box = await serve()
  const answerOf = async (...run) => box.api.poll((await box.run(...run)).id)
  expect(await answerOf("Payment", {}, "running")).toEqual({ answer: "None" })
  expect(await answerOf("Wait", {}, "suspended")).toEqual({ answer: "Suspended" })
  expect(await answerOf("Echo", { value: 1 }, "completed")).toEqual({ answer: "Complete", result: 1 })
  expect(await answerOf("Fail", { typed: true }, "failed")).toMatchObject({ answer: "Complete", errorKind: "failure" })
})

test("a node leads to its child and the child back to that node, and nothing of a parked run is running", async () => {
  const box = await serve()
  const parent = await box.run("Parent", {}, "suspended")
  const { nodes } = await box.api.getGraph(parent.id)
  const caller = nodes.find((node) => node.childId === parent.children[0].id)
  expect((await box.api.getRun(caller.childId)).parentPlace).toEqual({ round: 0, node: caller.id })
  expect(new Set(nodes.map((node) => node.state))).toEqual(new Set(["waiting"]))
  expect(await box.api.loadGraph(parent.id)).toEqual(await box.api.getGraph(parent.id))
})

test("a brief reply leaves out large values, which can be had apart", async () => {
  const box = await serve()
  const value = "é".repeat(40_000)
  const { id } = await box.run("Echo", { value }, "completed")
  const node = (await box.api.getGraph(id)).nodes[0].id
  for (const path of [`${id}?brief=true`, `${id}/node?brief=true&node=${node}`]) {
    const text = await (await box.send(`/api/v1/runs/${path}`, { headers: asAdmin })).text()
    expect(JSON.parse(text).abridged).toBe(true)
    expect(text.length).toBeLessThan(2_000)
  }
  expect(await box.api.getRunValues(id)).toEqual({ payload: { value }, result: value })
  expect(await box.api.getRunBrief((await box.run("Echo", { value: 1 }, "completed")).id)).not.toHaveProperty(
    "abridged"
  )
})
