import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { describe, expect, it } from "vitest"
import { Action, Flow, FlowRuntime, Graph, Interpreter, RetryPolicy, Sleep, WaitFor } from "../../flow/index.ts"
import { Node } from "../../plan/index.ts"
import { flowOf, launchHandler, signalled, sleep, step } from "./test-support/stage.ts"

/** Walks a plan on the engine, and keeps the records of each drive. `port` replaces parts of the runtime. */
const recorded = async (plan, port = {}, ...layers) => {
  const drives = []
  const handler = FlowRuntime.FlowRuntime.use((runtime) => {
    const records = []
    drives.push(records)
    const recordNode = (record) => Effect.sync(() => records.push(record))
    const walked = Effect.map(Interpreter.interpret(plan), ({ value }) => value)
    return Effect.provideService(walked, FlowRuntime.FlowRuntime, { ...runtime, recordNode, ...port })
  })
  const run = await launchHandler(handler, ...layers)
  await run.rests()
  return Object.assign(run, { drives })
}

const pagesOf = (records) => records.filter((record) => "page" in record)
const settledOf = (records) =>
  Object.fromEntries(records.filter(({ _tag }) => _tag === "NodeSettled").map((record) => [record.nodeId, record]))

describe("the pages of a plan", () => {
  const members = Object.fromEntries(Array.from({ length: 1_000 }, (_, n) => [`né${n}`, Node.succeed(n)]))
  const wide = Node.andThen(Node.catch(Node.all(members), { onFailure: () => step("recover") }), signalled("go"))

  it("each fit the budget, and together are the graph", async () => {
    const { drives } = await recorded(wide)
    const pages = pagesOf(drives[0])
    const graph = Graph.build(wide)
    expect(pages[0]).toMatchObject({ _tag: "PlanRecorded", flow: "flow", nodeCount: graph.nodes.length })
    const dependsOn = new Map()
    for (const [position, page] of pages.entries()) {
      expect(page).toMatchObject({ page: position, pages: pages.length, generation: 0 })
      expect(Buffer.byteLength(JSON.stringify(page))).toBeLessThanOrEqual(Interpreter.maximumPageBytes)
      expect(page.edges.filter(({ to }) => !page.nodes.some((node) => node.id === to))).toEqual([])
      for (const node of page.nodes) dependsOn.set(node.id, [...(dependsOn.get(node.id) ?? []), ...node.dependsOn])
    }
    expect([...dependsOn]).toEqual(graph.nodes.map((node) => [node.id, node.dependencies]))
    expect(pages.flatMap(({ edges }) => edges)).toEqual(graph.edges)
  })

  it("fit the budget as the runtime measures it, and have the same ids at each drive", async () => {
    const nodeRecordBytes = (record) => 5_000 + Buffer.byteLength(JSON.stringify(record))
    const run = await recorded(wide, { nodeRecordBytes })
    await run.restart()
    await run.signal("go")
    await run.result()
    const [first, last] = [run.drives[0], run.drives.at(-1)].map(pagesOf)
    expect(first.length).toBeGreaterThan(1)
    expect(Math.max(...first.map(nodeRecordBytes))).toBeLessThanOrEqual(Interpreter.maximumPageBytes)
    expect(last).toEqual(first)
    expect(new Set(run.drives.at(-1).map(({ sourceId }) => sourceId)).size).toBe(run.drives.at(-1).length)
  })

  it("name a flow's own declaration, or the one that it was declared from", () => {
    const make = (declaredFrom) => Flow.make("f", { payload: {}, declaredFrom, body: () => step("a") })
    const rootOf = (flow) => Graph.build(flow).nodes.at(-1).declaredAt
    expect(rootOf(make())).toMatchObject({ path: import.meta.filename })
    expect(rootOf(make(flowOf(step("a"))))).toMatchObject({ path: expect.stringContaining("stage.ts") })
  })

  it("say where a declaration was written, unless it is the library's own", async () => {
    const Here = Action.make("here", { payload: {}, tier: "irreversible" })
    const Copy = Action.make("copy", { payload: {}, declaredFrom: Here })
    const Hidden = Action.make("hidden", { payload: {}, declaredFrom: Sleep.action })
    const calls = { a: Here.call({}), b: Copy.call({}), c: Hidden.call({}), d: sleep(0) }
    const { drives } = await recorded(
      Node.all(calls),
      {},
      ...[Here, Copy, Hidden].map((made) => made.toLayer(() => Effect.void))
    )
    const [a, b, c, d] = pagesOf(drives[0])[0].nodes
    expect(a).toMatchObject({ action: "here", tier: "irreversible", declaredAt: { path: import.meta.filename } })
    expect([b.declaredAt, c.declaredAt, d.declaredAt]).toEqual([a.declaredAt, undefined, undefined])
  })
})

describe("a node's settlement", () => {
  it("is built, failed or skipped at first, and clean when the record serves it", async () => {
    const guarded = Node.catch(Node.andThen(step("fail"), step("never")), { onFailure: () => step("recover") })
    const run = await recorded(Node.andThen(guarded, signalled("go")))
    await run.signal("go")
    await run.result()
    const [first, last] = [run.drives[0], run.drives.at(-1)].map(settledOf)
    expect(first).toMatchObject({
      "root.andThen.protected.andThen": { outcome: "failed", value: "fail", action: "step" },
      "root.andThen.protected.then": { outcome: "skipped", stepKeyDigests: [] },
      "root.andThen.failure": { outcome: "built", value: "recover", attempts: 1 }
    })
    expect(last["root.andThen.failure"]).toEqual({ ...first["root.andThen.failure"], outcome: "clean" })
    expect(run.drives[0]).toContainEqual(
      expect.objectContaining({ _tag: "NodeScheduled", nodeId: "root.then", action: WaitFor.tag })
    )
  })

  it("names the attempts and the steps that it drove", async () => {
    const retryPolicy = RetryPolicy.make({ initialMs: 60_000, factor: 1, maxMs: 60_000 })
    const Flaky = Action.make("flaky", { payload: {}, success: Schema.String, error: Schema.String, retryPolicy })
    const layer = Flaky.toLayer(() =>
      Effect.flatMap(Action.CurrentAttempt, (attempt) =>
        attempt > 1 ? Action.CurrentInvocationKey : Effect.fail("no")
      )
    )
    const run = await recorded(Flaky.call({}), {}, layer)
    await run.restart(60_000)
    const { value: key } = await run.result()
    expect(settledOf(run.drives.at(-1)).root).toMatchObject({ outcome: "built", attempts: 2, stepKeyDigests: [key] })
  })
})
