import { Schema } from "effect"
import { expect, test } from "vitest"
import { Action, Flow, Graph, HumanTask, WaitFor } from "../../lib/flow/index.ts"
import { refusalsOf } from "../../lib/flow/interpreter/errors.ts"
import { pagesOf } from "../../lib/flow/interpreter/pages.ts"
import { Node } from "../../lib/plan/index.ts"
import { decisionLabels } from "./decisions.ts"

const call = (tag) => Action.make(tag, { payload: {}, success: Schema.Json }).call({})
const decide = (subject, otherwise = () => Node.succeed(0)) =>
  Node.branch(subject, { if: Boolean, then: () => call("go-ahead"), else: otherwise })
const question = HumanTask.action.call({ name: "approve-refund", kind: "confirm", prompt: "Well?" })
const signal = WaitFor.action.call({ name: "go" })

/** The labels of a real plan's decisions. With a `name`, the run has reached its question or signal. */
const labelsOf = (body, name?: string) => {
  const graph = Graph.build(Flow.make("flow", { payload: {}, success: Schema.Json, body: () => body }), {})
  const pages = pagesOf(graph, "flow", refusalsOf("flow"))
  const nodes = pages
    .flatMap((page) => page.nodes)
    .map((node) => ({ ...node, parent: node.parentLength && node.id.slice(0, node.parentLength) }))
  const edges = pages.flatMap((page) => page.edges)
  return [...decisionLabels(nodes, edges, new Map(nodes.map(({ id }) => [id, name]))).values()]
}

test.each([
  ["the last of a sequence", Node.andThen(call("first"), call("check-stock"))],
  ["a value that is worked out from it", Node.map(call("check-stock"), Boolean)],
  ["a fallback to a constant", Node.catch(call("check-stock"), { onFailure: () => Node.succeed(0) })],
  [
    "a reference to it from further on",
    Node.bindPlanned(call("check-stock"), (stock) => Node.andThen(call("later"), Node.succeed({ stock })))
  ]
])("a decision names its step through %s", (_, subject) => {
  expect(labelsOf(decide(subject))).toEqual(["Decide by the result of “Check stock”"])
})

test("a second decision on the same value names the same step", () => {
  const body = decide(call("check-stock"), (stock) => decide(Node.succeed(stock)))
  expect(labelsOf(body)).toEqual(Array(2).fill("Decide by the result of “Check stock”"))
})

test("a question or a signal is named once the run has reached it", () => {
  expect([...labelsOf(decide(question)), ...labelsOf(decide(signal))]).toEqual([
    "Decide by the person’s answer",
    "Decide by the signal"
  ])
  expect([...labelsOf(decide(question), "approve-refund"), ...labelsOf(decide(signal), "go")]).toEqual([
    "Decide by the answer to “Approve refund”",
    "Decide by the signal “go”"
  ])
})

test("no single step is named for several, or for a constant", () => {
  expect(labelsOf(decide(Node.all({ a: call("a"), b: call("b") })))).toEqual(["Decide by the results of several steps"])
  expect(labelsOf(decide(Node.andThen(call("first"), Node.succeed(true))))).toEqual([])
})
