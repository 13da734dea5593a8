import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { expect, it } from "vitest"
import { Node, Planned } from "../plan/index.ts"
import * as Action from "./Action/index.ts"
import * as Flow from "./Flow/index.ts"
import * as Graph from "./Graph.ts"
import { flowOf, nodeAt, step } from "./graph/test-support/declarations.ts"

const outline = (graph: Graph.Graph) => Graph.nodes(graph).map(({ id, kind }) => `${kind} ${id}`)
const edgesOf = (node: Node.Any, reason: Graph.EdgeReason) =>
  Graph.edges(Graph.build(node, undefined, { root: "r" }))
    .filter((edge) => edge.reason === reason)
    .map(({ from, to }) => `${from} > ${to}`)

const unreachable = () => expect.unreachable()

it("addresses every kind of node, children first, and runs no mapper or predicate", () => {
  const Everything = flowOf("everything", () =>
    Node.all({
      a: Node.andThen(Node.map(step(), unreachable), Node.succeed(1)),
      b: Node.branch(step(), { if: unreachable, then: step, else: Node.fail }),
      c: Node.catch(Node.race({ x: Node.any({ y: Node.quorum(1, { z: step() }) }) }), { onFailure: step })
    })
  )
  expect(outline(Graph.build(Everything, {}))).toEqual([
    "ActionCall root.flow.all.a.andThen.map",
    "Map root.flow.all.a.andThen",
    "Succeed root.flow.all.a.then",
    "AndThen root.flow.all.a",
    "ActionCall root.flow.all.b.branch",
    "ActionCall root.flow.all.b.then",
    "Fail root.flow.all.b.else",
    "Branch root.flow.all.b",
    "ActionCall root.flow.all.c.protected.race.x.race.y.race.z",
    "Race root.flow.all.c.protected.race.x.race.y",
    "Race root.flow.all.c.protected.race.x",
    "Race root.flow.all.c.protected",
    "ActionCall root.flow.all.c.failure",
    "Catch root.flow.all.c",
    "All root.flow",
    "FlowCall root"
  ])
})

it("splices an inline call, and leaves a child or a handoff unopened", () => {
  const Closed = flowOf("closed", unreachable)
  const graph = Graph.build(Node.all({ a: flowOf("open", step).call({}), b: Closed.child({}), c: Closed.to({}) }))
  expect(outline(graph)).toEqual([
    "ActionCall root.all.a.flow",
    "FlowCall root.all.a",
    "FlowCall root.all.b",
    "FlowCall root.all.c",
    "All root"
  ])
})

it("holds back all of a subtree behind its nearest barrier only", () => {
  const node = Node.andThen(step(), Node.andThen(step(), Node.all({ a: step() })))
  expect(edgesOf(node, "continuation")).toEqual([
    "r.andThen > r.then.andThen",
    "r.then.andThen > r.then.then.all.a",
    "r.then.andThen > r.then.then",
    "r.andThen > r.then"
  ])
})

it("orders only the readers of a bound result, and the continuation itself", () => {
  const node = Node.bindPlanned(step(), (result) => Node.all({ reads: step([result, result]), free: step() }))
  const graph = Graph.build(node)
  expect(edgesOf(node, "continuation")).toEqual(["r.andThen > r.then"])
  expect(nodeAt(graph, "root.then.all.reads").dependencies).toEqual(["root.andThen"])
  expect(nodeAt(graph, "root.then.all.reads").reads).toEqual([graph.nodes[0]])
  expect(nodeAt(graph, "root.then.all.free").dependencies).toEqual([])
})

it("draws an edge to each member that waits for a bound result without reading it", () => {
  const pay = Action.make("pay", { payload: {}, tier: "irreversible" }).call({})
  const node = Node.bindPlanned(step(), () => Node.all({ pay, free: step() }))
  expect(edgesOf(node, "continuation")).toEqual(["r.andThen > r.then.all.pay", "r.andThen > r.then"])
  expect(nodeAt(Graph.build(node), "root.then.all.pay").dependencies).toEqual(["root.andThen"])
})

it("leads to a branch's arms by continuation, and to a catch's by failure", () => {
  const branch = Node.branch(step(), { if: Boolean, then: step, else: step })
  expect(edgesOf(branch, "continuation")).toEqual(["r.branch > r.then", "r.branch > r.else"])
  expect(edgesOf(Node.catch(step(), { onFailure: step }), "failure")).toEqual(["r.protected > r.failure"])
})

it("resolves a reference made by hand only to an earlier node", () => {
  const graph = Graph.build(Node.all({ a: step(Planned.make("root.all.b")), b: step(Planned.make("root.all.a")) }))
  expect(graph.nodes.slice(0, 2).map((node) => node.dependencies)).toEqual([[], ["root.all.a"]])
})

it("gives an inline body its defaults, with or without planned values beside them", () => {
  const seen: Array<unknown> = []
  const Greet = Flow.make("greet", {
    payload: { name: Schema.String, times: Schema.Number.pipe(Schema.withConstructorDefault(Effect.succeed(2))) },
    body: ({ name, times }) => {
      seen.push([Planned.reference(name) ?? name, times])
      return Node.succeed(undefined)
    }
  })
  Graph.build(Greet.call({ name: "Ada" }))
  Graph.build(Node.bindPlanned(Node.succeed({ name: "Bo" }), (user) => Greet.call({ name: user.name })))
  expect(seen).toEqual([
    ["Ada", 2],
    [{ node: "root.andThen", path: ["name"] }, 2]
  ])
})

it("passes priority down, and the innermost wins", () => {
  const members = { a: step(), b: step().pipe(Node.priority(0), Node.priority(9)) }
  const graph = Graph.build(Node.all({ low: step(), high: Node.priority(Node.all(members), 5) }))
  expect(graph.nodes.map((node) => node.priority)).toEqual([0, 5, 0, 5, 0])
})

it("keeps a member named __proto__, and takes an empty all", () => {
  const members = Object.fromEntries([["__proto__", Node.all({})]])
  expect(outline(Graph.build(Node.all(members)))).toEqual(["All root.all.__proto__", "All root"])
})

it("builds chains of 900 steps, nested either way, with edges in proportion", () => {
  const steps = Array.from({ length: 900 }, (): Node.Any => step())
  const left = steps.reduce((chain, next) => Node.andThen(chain, next))
  const right = steps.reduceRight((chain, first) => Node.andThen(first, chain))
  const bound = (count: number, input?: unknown): Node.Any =>
    count === 1 ? step(input) : Node.bindPlanned(step(input), (result) => bound(count - 1, result))
  for (const graph of [left, right, bound(900)].map((chain) => Graph.build(chain))) {
    expect(graph.nodes).toHaveLength(1_799)
    expect(graph.edges.length).toBeLessThan(900 * 5)
  }
})
