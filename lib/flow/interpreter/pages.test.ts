import { expect, it } from "vitest"
import { Node } from "../../plan/index.ts"
import { Action, Graph } from "../index.ts"
import { step } from "../test-support/steps.ts"
import { refusalsOf } from "./errors.ts"
import { pagesOf, surelyFitsPage } from "./pages.ts"

const writing = (path) =>
  Action.make("write", {
    payload: {},
    tier: "compensable",
    fileBoundary: { readSet: [], writeSet: [path], boundaryMode: "hard" }
  }).call({})

it.each([
  ["name", (text) => Node.all({ [text]: step("a") })],
  ["files", writing]
])("a node whose %s a page would refuse is measured, and an ordinary one is not", (_, plan) => {
  const graph = Graph.build(plan("€".repeat(4_000)))
  expect(() => pagesOf(graph, "flow", refusalsOf("flow"))).toThrow("does not fit a page")
  expect(graph.nodes.every(surelyFitsPage)).toBe(false)
  expect(Graph.build(plan("out.txt")).nodes.every(surelyFitsPage)).toBe(true)
})
