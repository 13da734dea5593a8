import * as Schema from "effect/Schema"
import { expect, it } from "vitest"
import { Node, Placement } from "../../plan/index.ts"
import { cyclic, nested, refusalOf } from "../../plan/test-support/values.ts"
import * as Flow from "../Flow/index.ts"
import * as Graph from "../Graph.ts"
import { flowOf, step } from "./test-support/declarations.ts"

const wrong = 1 as never
const Loop: ReturnType<typeof flowOf> = flowOf("loop", () =>
  flowOf("between", () => Loop.annotate(Flow.CaptureDefects, false).call({})).call({})
)
const Typed = Flow.make("typed", { payload: { cents: Schema.Number }, body: () => Node.succeed(undefined) })
const Sandboxed = flowOf("sandboxed", step).annotate(Flow.Placement, Placement.sandbox({ image: "a" }))
const placed = (placement: Placement.Placement, body: () => Node.Any) =>
  flowOf("placed", body).annotate(Flow.Placement, placement).call({})

it.each<[string, string, RegExp, Node.Any]>([
  ["planned_value_computed", "root.andThen", /Node\.map/, Node.bindPlanned(step(), (result) => step(Number(result)))],
  ["invalid_all_member", "root", /"b" .* number/, Node.all({ a: step(), b: wrong })],
  ["invalid_all_member", "root", /by name/, Node.all(step() as never)],
  ["invalid_continuation", "root", /bindPlanned/, Node.andThen(step(), step as never)],
  ["invalid_continuation", "root", /else arm/, Node.branch(step(), { if: Boolean, then: step, else: () => wrong })],
  ["invalid_continuation", "root", /Node\.succeed/, Node.catch(step(), { onFailure: (error) => error as never })],
  ["invalid_continuation", "root", /async/, flowOf("async", (async () => step()) as never).call({})],
  ["invalid_join", "root", /no members/, Node.race({})],
  ["invalid_join", "root", /not a node/, Node.any({ a: wrong })],
  ["invalid_join", "root", /from 1 to 1/, Node.quorum(2, { a: step() })],
  ["invalid_join", "root", /from 1 to 1/, Node.quorum(0, { a: step() })],
  ["recursion_requires_boundary", "root.flow.flow", /flow\.to or flow\.child/, Loop.call({})],
  ["placement_requires_boundary", "root.flow", /flow\.child/, placed(Placement.local(), () => Sandboxed.call({}))],
  ["placement_requires_boundary", "root.flow", /flow\.child/, placed(Placement.sandbox(), () => Sandboxed.call({}))],
  ["duplicate_node", "root.all.a.map", /Rename/, Node.all({ a: Node.map(step(), String), "a.map": step() })],
  ["payload_too_deep", "root", /1000/, step(nested(1_001))],
  ["cyclic_payload", "root.map", /itself/, Node.map(Node.succeed(cyclic()), String)],
  ["invalid_priority", "root", /safe integer/, Node.priority(Node.priority(step(), 1), 1.5)],
  ["invalid_payload", "root", /"input" .* function/, step(() => 1)],
  ["invalid_payload", "root", /cents/, Typed.call({ cents: "5" as never })]
])("throws %s at %s, saying %s", (code, node, message, body) => {
  expect(refusalOf(() => Graph.build(body))).toMatchObject({ code, node, message: expect.stringMatching(message) })
})

it("refuses what is neither a flow nor a node", () => {
  expect(() => Graph.build(wrong)).toThrow(TypeError)
  expect(refusalOf(() => Node.map(wrong, String)).code).toBe("invalid_continuation")
})

it("lets a flow be called twice, and reach itself through a boundary", () => {
  const Again: ReturnType<typeof flowOf> = flowOf("again", () => Node.andThen(Again.child({}), Again.to({})))
  expect(Graph.build(Node.andThen(Again.call({}), Again.call({}))).nodes).toHaveLength(9)
})

it("allows a placement that is equal, undeclared on one side, or behind a child", () => {
  const placements = [
    placed(Placement.sandbox({ image: "a", profile: undefined }), () => Sandboxed.call({})),
    flowOf("anywhere", () => Sandboxed.call({})).call({}),
    placed(Placement.remote({ target: "eu" }), () => flowOf("anywhere", step).call({})),
    placed(Placement.client(), () => Sandboxed.child({}))
  ].map((node) => Graph.build(node).nodes[0]?.placement?._tag)
  expect(placements).toEqual(["Sandbox", "Sandbox", "Remote", "Sandbox"])
})

it("nests a thousand levels and no more, even when a builder never ends", () => {
  const deep = (length: number) => Array.from({ length }).reduce<Node.Any>((inner) => Node.map(inner, String), step())
  const endless = (): Node.Any => Node.bindPlanned(step(), endless)
  expect(Graph.build(deep(1_000)).nodes).toHaveLength(1_001)
  for (const node of [deep(1_001), deep(50_000), endless()]) {
    expect(refusalOf(() => Graph.build(node)).code).toBe("graph_too_deep")
  }
})

it("holds 100,000 nodes and no more, even when they double at every level", () => {
  const leaf = step()
  const wide = (length: number) => Node.all(Object.fromEntries(Array.from({ length }, (_, index) => [index, leaf])))
  const doubled = Array.from({ length: 60 }).reduce<Node.Any>((half) => Node.all({ a: half, b: half }), leaf)
  expect(Graph.build(wide(99_999)).nodes).toHaveLength(100_000)
  for (const node of [wide(100_000), doubled]) expect(refusalOf(() => Graph.build(node)).code).toBe("graph_too_large")
})

it.each([() => wrong, undefined as never])(
  "reports a continuation that builds nothing, and gives no drafts",
  (build) => {
    const graph = Graph.build(Node.bindPlanned(step(), build))
    expect(graph.nodes.map((node) => node.id)).toEqual(["root.andThen", "root"])
    expect(Graph.diagnostics(graph)).toMatchObject([{ code: "invalid_continuation", node: "root" }])
    expect(refusalOf(() => Graph.drafts(graph))).toBe(graph.diagnostics[0])
  }
)

it("reports each uncaptured callback, but only when asked for stable identity", () => {
  const flowWith = (wrap: <F extends (value?: any) => any>(callback: F) => F) =>
    flowOf(
      "callbacks",
      wrap(() =>
        step().pipe(
          Node.map(wrap(String)),
          Node.bindPlanned(wrap(step)),
          Node.branch({ if: wrap(Boolean), then: step, else: step })
        )
      )
    )
  const [bare, captured] = [flowWith((f) => f), flowWith((f) => Node.capture({}, f) as typeof f)]
  const stable = { callbackIdentity: "stable" } as const
  expect(Graph.build(bare, {}, stable).diagnostics.map(({ code, path }) => `${code} ${path[0]}`)).toEqual(
    ["body", "predicate", "builder", "mapper"].map((label) => `unstable_callback ${label}`)
  )
  expect(Graph.build(captured, {}, stable).diagnostics).toEqual([])
  expect(Graph.build(bare, {}).diagnostics).toEqual([])
})
