import * as Option from "effect/Option"
import * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import { expect, it } from "vitest"
import { digestJson } from "../../plan/digest.ts"
import { Node } from "../../plan/index.ts"
import * as Action from "../Action/index.ts"
import * as Flow from "../Flow/index.ts"
import * as Graph from "../Graph.ts"
import { flowOf, step } from "./test-support/declarations.ts"

const keyOf = (node: Node.Any) => digestJson(Graph.drafts(Graph.build(node)))
const areDistinct = (nodes: Array<Node.Any>) => new Set(nodes.map(keyOf)).size === nodes.length
const empty = () => Node.succeed(undefined as never)

it("gives one step for each node, with what it reads and waits for", () => {
  const drafts = Graph.drafts(Graph.build(Node.bindPlanned(Node.succeed({ id: 1 }), (user) => step(user.id))))
  expect(drafts.map(({ id, kind }) => `${kind} ${id}`)).toEqual(["step root.andThen", "step root.then", "step root"])
  expect(drafts[1]?.material.inputs).toMatchObject([
    { _tag: "Literal" },
    { _tag: "Ref", from: "root.andThen", path: ["id"] },
    { _tag: "Pending", from: "root.andThen" }
  ])
})

it("keys a call by its payload, a secret's real value included, and holds none of it", () => {
  const secrets = [Redacted.make("hunter2"), Redacted.make("b")]
  const inputs = [null, undefined, 1, 1n, "1", new Date(0), new Date(1), new Map([[1, 2]]), new Map([[1, 3]])]
  expect(areDistinct([...inputs, ...secrets, ...secrets.map(Option.some)].map(step))).toBe(true)
  expect(JSON.stringify(Graph.drafts(Graph.build(step([secrets, "hunter2"]))))).not.toContain("hunter2")
})

it("keys a call by its schemas, tier and version, and a mapper by its captures", () => {
  const actions = [{}, { tier: "irreversible" }, { implementationVersion: "2" }] as const
  expect(
    areDistinct([
      ...actions.map((options) => Action.make("a", { payload: {}, ...options }).call({})),
      ...[Schema.String, Schema.Number].map((success) =>
        Flow.make("f", { payload: {}, success, body: empty }).child({})
      ),
      ...[1, 2].map((by) => Node.map(step(), Node.capture({ by }, String)))
    ])
  ).toBe(true)
})

it("keys nothing by priority, key order or place in the source", () => {
  const declaredAt = { path: "flows.ts", line: 7 }
  const here = Action.make("a", { payload: {}, declaredFrom: { declaredAt } })
  const there = Action.make("a", { payload: {}, declaredFrom: {} })
  expect(Graph.build(here.call({})).nodes[0]?.declaredAt).toEqual(declaredAt)
  expect(Graph.build(there.call({})).nodes[0]).not.toHaveProperty("declaredAt")
  expect(keyOf(Node.priority(here.call({}), 5))).toBe(keyOf(there.call({})))
  expect(keyOf(step({ a: 1, b: 2 }))).toBe(keyOf(step({ b: 2, a: 1 })))
})

it("asks for each node's layers once, and keys it by them", () => {
  const asked: Array<Graph.LayerRequest> = []
  const resolveLayers = (request: Graph.LayerRequest) => {
    asked.push(request)
    return ["b", "a", "b"]
  }
  const graph = Graph.build(flowOf("f", step, { capabilities: ["fs:read:a"] }), {}, { resolveLayers })
  expect(Graph.drafts(graph)[0]?.material.layers).toEqual(["a", "b"])
  expect(asked).toEqual([
    { nodeId: "root.flow", kind: "ActionCall", capabilities: ["fs:read:a"] },
    { nodeId: "root", kind: "FlowCall", capabilities: ["fs:read:a"] }
  ])
})
