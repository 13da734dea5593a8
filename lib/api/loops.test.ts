import * as Latch from "effect/Latch"
import * as Layer from "effect/Layer"
import * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import { expect, test } from "vitest"
import { Action, Flow, HumanTask, Interpreter, RetryPolicy } from "../flow/index.ts"
import { Node } from "../plan/index.ts"
import { serve } from "./test-support/serve.ts"

class Declined extends Schema.TaggedError()("loops/Declined", {
  n: Schema.Int,
  card: Schema.Redacted(Schema.String)
}) {}

const payload = { n: Schema.Int }
const Check = Action.make("check", { payload, success: Schema.Int, error: Declined })
const retryPolicy = RetryPolicy.make({ initialMs: 3_600_000, factor: 1, maxMs: 3_600_000, maxAttempts: 2 })
const Flaky = Action.make("flaky", { payload, retryPolicy })
const Pay = Action.make("pay", { payload, tier: "irreversible" })
const Slow = Action.make("slow", { payload })
const Child = Flow.make("child", { payload, success: Schema.Int, error: Declined, body: ({ n }) => Check.call({ n }) })

const upTo = (length) => Array.from({ length }, (_, n) => n)
const loop = "root.flow.step.rows"
const ask = () => HumanTask.action.call({ kind: "confirm", name: "Go", prompt: "Go?" })

/** `check` declines each multiple of 5 but 0. `flaky` and `pay` throw at their first call for 1. */
const serveLoop = async (list, each, options, annotate = (flow) => flow) => {
  const body = () =>
    Node.steps()
      .step("rows", () => Node.forEach(list, each, options))
      .return(() => null)
  const flow = annotate(Flow.make("flow", { payload: {}, success: Schema.Unknown, error: Schema.Unknown, body }))
  const release = Latch.makeUnsafe()
  let hasThrown = false
  const throwOnce = async ({ n }) => {
    if (n !== 1 || hasThrown) return
    hasThrown = true
    throw new Error("The line dropped")
  }
  const flows = Layer.mergeAll(
    Check.implement(async ({ n }, step) => {
      if (n === 2) step.log(`Checking ${n}`)
      if (n > 0 && n % 5 === 0) throw new Declined({ n, card: Redacted.make("4242-secret") })
      return n * 10
    }),
    Flaky.implement(throwOnce),
    Pay.implement(throwOnce),
    Slow.toLayer(() => release.await),
    Interpreter.layer(Child),
    Interpreter.layer(flow)
  )
  const box = await serve({ flows })
  const drawn = async (id, item) => {
    const graph = await box.api.getGraph(id, { item })
    expect(await box.api.loadGraph(id, { item })).toEqual(graph)
    return Object.fromEntries(graph.nodes.map((node) => [node.id.replace(loop, ""), node]))
  }
  return { ...box, drawn, release }
}

const checkThenAsk = (n) =>
  Node.steps()
    .step("check", () => Check.call({ n }))
    .step("go", ask)
    .return(({ go }) => go)

test("a loop is drawn once with its counts, and leads to its failed and open items", async () => {
  const { api, run, drawn, until } = await serveLoop([1, 5, 2, 10, 3, 4], checkThenAsk, {
    concurrency: 3,
    onError: "collect"
  })
  const { id, waits } = await run("flow", {}, "suspended")
  expect(await drawn(id)).toMatchObject({
    "": { state: "waiting", concurrency: 3, counts: { total: 6, done: 0, failed: 2, running: 0, waiting: 3 } },
    ".each.step.check": { state: "per_item" },
    ".each.step.go": { state: "waiting", itemsHere: 3 }
  })
  const failed = await api.listItems(id, { node: loop, state: "failed", limit: 1 })
  expect(failed.items).toMatchObject([{ index: 1, state: "failed", at: `${loop}.each.1.step.check` }])
  expect(failed.items[0].message).toContain("Declined")
  expect(await api.listItems(id, { node: loop, state: "failed", cursor: failed.nextCursor })).toMatchObject({
    items: [{ index: 3 }],
    nextCursor: null
  })
  const open = await api.listItems(id, { node: loop, state: "open" })
  expect(open.items.map(({ index, waits: [wait] }) => [index, wait.subject])).toEqual([
    [0, "Go"],
    [2, "Go"],
    [4, "Go"]
  ])
  const all = await api.listItems(id, { node: loop })
  expect(all.items.map(({ state }) => state).join()).toBe("waiting,failed,waiting,failed,waiting,pending")

  const { taskId } = waits.find(({ node }) => node.startsWith(`${loop}.each.2.`))
  await api.answer(taskId, true)
  await until(
    () => api.getRun(id),
    (now) => now.status === "suspended" && now.waits.some(({ node }) => node.includes(".each.5."))
  )
  expect(await drawn(id, `${loop}.each.2`)).toMatchObject({
    "": { shownItem: 2 },
    ".each.2.step.go": { state: "built" }
  })
  expect((await api.getNode(id, { node: `${loop}.each.2.step.go` })).answeredBy).toBeDefined()
  expect(await api.getNode(id, { node: `${loop}.each.2.step.check` })).toMatchObject({
    item: { index: 2, state: "built", loop, total: 6 },
    steps: [{ input: { n: 2 }, attempts: [{ result: 20, logs: [{ message: "Checking 2" }] }] }]
  })
  expect(await api.getNode(id, { node: `${loop}.each.step.check` })).toMatchObject({ templateOf: loop, steps: [] })
  for (const node of [`${loop}.each.6`, `${loop}.each.02`, `${loop}.each.99999999999999999999`])
    await expect(api.getNode(id, { node })).rejects.toMatchObject({ code: "node_not_found" })
  await expect(api.listItems(id, { node: "root" })).rejects.toMatchObject({ code: "node_not_found" })

  const [history, timeline] = [await api.getHistory(id, { limit: 200 }), await api.getTimeline(id)]
  expect(history.items.filter(({ kind }) => /loop|item|damaged/.test(kind)).map(({ node }) => node)).toEqual([
    loop,
    `${loop}.each.1`,
    `${loop}.each.3`
  ])
  expect([...history.items, ...timeline.items].filter(({ node }) => node?.includes(".each.step"))).toEqual([])
  expect(timeline.items).toContainEqual(expect.objectContaining({ kind: "loop", node: loop }))
  expect((await api.getTimeline(id, { item: `${loop}.each.1` })).items).toMatchObject([
    { node: `${loop}.each.1.step.check`, state: "failed" }
  ])
  const step = await api.getNode(id, { node: `${loop}.each.1.step.check` })
  expect(JSON.stringify([failed, all, history, step])).not.toContain("4242")
})

test("items that are at work count as running", async () => {
  const { api, drawn, until, release, reaches } = await serveLoop(upTo(5), (n) => Slow.call({ n }), { concurrency: 2 })
  const { id } = await api.startRun({ flow: "flow", payload: {} })
  await until(
    () => api.getGraph(id),
    ({ nodes }) => nodes.some(({ itemsHere }) => itemsHere === 2)
  )
  const { nodes } = await api.getGraph(id)
  expect(nodes.find((node) => node.id === loop).counts).toMatchObject({ running: 2, waiting: 0 })
  expect(nodes.find(({ role }) => role === "each").state).toBe("running")
  release.openUnsafe()
  await reaches(id, "completed")
  expect(await drawn(id)).toMatchObject({ "": { counts: { done: 5, running: 0 } }, ".each": { state: "per_item" } })
  expect((await api.previewPlan("flow", { payload: {} })).nodes).toContainEqual(
    expect.objectContaining({ id: loop, concurrency: 2 })
  )
})

test("a failure and a child lead into the items of nested loops", async () => {
  const { api, run, drawn } = await serveLoop(
    [[1], [2, 5, 3], [4]],
    (row) => Node.forEach(row, (n) => Child.child({ n }), { concurrency: 1 }),
    { concurrency: 1 }
  )
  const { id, failure, children } = await run("flow", {}, "failed")
  const node = `${loop}.each.1.each.1`
  expect(failure).toMatchObject({ node, action: "child" })
  expect((await api.getRun(children[2].id)).parentPlace).toEqual({ round: 0, node })
  expect(await drawn(id)).toMatchObject({ "": { counts: { done: 1, failed: 1 } }, ".each.each": { state: "failed" } })
  expect(await drawn(id, node)).toMatchObject({
    ".each.1": { counts: { total: 3, done: 1, failed: 1 } },
    ".each.1.each.1": { state: "failed", childId: children[2].id }
  })
  expect((await drawn(id, `${loop}.each.0.each.0`))[".each.0.each.0"]).toMatchObject({
    state: "built",
    childId: children[0].id
  })
  expect((await api.listItems(id, { node: `${loop}.each.1` })).items.map(({ state }) => state)).toEqual([
    "built",
    "failed",
    "skipped"
  ])
})

test("a back-off in an item is shown, and can be ended", async () => {
  const { api, run, reaches } = await serveLoop(upTo(3), (n) => Flaky.call({ n }))
  const { id, retrying, waits } = await run("flow", {}, "suspended")
  expect(retrying).toMatchObject([{ node: `${loop}.each.1`, attempt: 1 }])
  await api.retryNow(id, waits[0].id)
  await reaches(id, "completed")
})

test("an unknown outcome in an item is shown with its input, and can be decided", async () => {
  const { api, run, reaches, until } = await serveLoop(upTo(3), (n) => Pay.call({ n }), { concurrency: 1 })
  const { id } = await run("flow", {}, "quarantined")
  const {
    unknownSteps: [{ node, key }]
  } = await until(
    () => api.getRun(id),
    ({ unknownSteps }) => unknownSteps[0].decidable
  )
  expect(node).toBe(`${loop}.each.1`)
  expect((await api.listItems(id, { node: loop, state: "open" })).items).toMatchObject([{ index: 1, state: "unknown" }])
  expect(await api.previewDecision(id, key)).toMatchObject({ node, input: { n: 1 } })
  await api.decide(id, key, { decision: "did_not_happen" })
  await reaches(id, "completed")
})

test("while a run is suspended on an item's failure, the other items still wait", async () => {
  const suspending = (flow) => flow.annotate(Flow.SuspendOnFailure, true)
  const each = (n) =>
    Node.steps()
      .step("go", ask)
      .step("check", () => Check.call({ n }))
      .return(() => null)
  const { api, run, drawn, until } = await serveLoop([1, 5], each, {}, suspending)
  const { id, waits } = await run("flow", {}, "suspended")
  await api.answer(waits.find(({ node }) => node.includes(".each.1")).taskId, true)
  await until(
    () => api.getRun(id),
    (now) => now.status === "suspended" && now.waits.some(({ reason }) => reason === "failure")
  )
  expect((await drawn(id))[""].counts).toMatchObject({ failed: 1, waiting: 1 })
  expect((await api.listItems(id, { node: loop })).items).toMatchObject([
    { state: "waiting" },
    { state: "failed", message: "loops/Declined (n: 5, card: <redacted>)" }
  ])
})

test("a retry shows the items that it kept, and counts those that it goes on with", async () => {
  const { api, run, drawn, reaches } = await serveLoop([2, 5, 3], (n) => Check.call({ n }), { concurrency: 1 })
  const { id, failure } = await run("flow", {}, "failed")
  const { state } = await api.previewRetry(id, { node: failure.node })
  const retry = await reaches((await api.retry(id, { node: failure.node, state })).id, "failed")
  expect((await drawn(retry.id))[""].counts).toMatchObject({ total: 3, done: 1, failed: 1 })
  expect(await api.getNode(retry.id, { node: `${loop}.each.0` })).toMatchObject({
    keptFrom: id,
    steps: [{ input: { n: 2 } }]
  })
})

test("after an adoption that moves a loop, its items are at their new addresses", async () => {
  const version = (name) => {
    const body = () =>
      Node.steps()
        .step(name, () => Node.forEach([2, 3], checkThenAsk))
        .return(() => null)
    const flow = Flow.make("flow", { payload: {}, success: Schema.Unknown, error: Schema.Unknown, body })
    return Layer.merge(
      Check.implement(async ({ n }) => n),
      Interpreter.layer(flow)
    )
  }
  const first = await serve({ flows: version("before") })
  const { id, waits } = await first.run("flow", {}, "suspended")
  await first.api.answer(waits[0].taskId, true)
  await first.until(
    () => first.api.getRun(id),
    (now) => now.status === "suspended" && now.waitCount === 1
  )
  const { api, reaches } = await first.restart({ flows: version("rows") })
  await api.adopt(id, { state: (await api.previewAdoption(id)).state })
  await reaches(id, "suspended")
  expect(await api.getNode(id, { node: loop })).toMatchObject({ state: "waiting", counts: { done: 1, waiting: 1 } })
  for (const index of [0, 1]) {
    const { state, steps } = await api.getNode(id, { node: `${loop}.each.${index}.step.check` })
    expect([state, steps[0].input]).toEqual(["built", { n: 2 + index }])
  }
  const checks = (await api.getHistory(id)).items.filter(({ subject }) => subject === "check")
  expect(checks.filter(({ node }) => !node.startsWith(loop))).toEqual([])
})

test("a long loop is one span of the timeline", async () => {
  const { api, run } = await serveLoop(upTo(1600), () => Check.call({ n: 1 }), { concurrency: 200 })
  const { id } = await run("flow", {}, "completed")
  expect(await api.getTimeline(id)).toMatchObject({ items: [{ kind: "loop", state: "succeeded" }], itemsLeftOut: true })
  expect((await api.getTimeline(id, { item: `${loop}.each.1599` })).total).toBe(1)
})

test("an item's graph shows how its own undo went", async () => {
  const { api, run, drawn, until } = await serveLoop([1, 2, 5], (n) => Node.undo(Check.call({ n }), () => ask()), {
    concurrency: 1
  })
  const { id, waits } = await run("flow", {}, "suspended")
  await api.answer(waits[0].taskId, true)
  await until(
    () => api.getRun(id),
    (now) => now.status === "suspended" && now.waits.some(({ taskId }) => taskId && taskId !== waits[0].taskId)
  )
  const undoOf = async (index) => (await drawn(id, `${loop}.each.${index}`))[`.each.${index}.undo`].state
  expect([await undoOf(0), await undoOf(1)]).toEqual(["waiting", "built"])
})
