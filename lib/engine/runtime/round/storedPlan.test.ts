import { expect, it } from "vitest"
import { Action, Flow, Graph } from "../../../flow/index.ts"
import { refusalsOf } from "../../../flow/interpreter/errors.ts"
import { pagesOf } from "../../../flow/interpreter/pages.ts"
import { step } from "../../../flow/test-support/steps.ts"
import { Node } from "../../../plan/index.ts"
import { assemble, isSmall, planOf, storedBytes } from "./storedPlan.ts"

const paged = (graph) => assemble(pagesOf(graph, "flow", storedBytes, refusalsOf("flow"))).plan

const writing = (path) =>
  Action.make("write", {
    payload: {},
    tier: "compensable",
    fileBoundary: { readSet: [], writeSet: [path], boundaryMode: "hard" }
  }).call({})

it("stores a graph in the very text that its pages come to", () => {
  const Inner = Flow.make("inner", { payload: {}, body: () => Flow.done(1) })
  const members = Object.fromEntries(Array.from({ length: 500 }, (_, n) => [`né.${n}`, step("member")]))
  const Outer = Flow.make("outer", {
    payload: {},
    body: () =>
      Node.all({ "": Inner.call({}), child: Inner.child({}), wide: Node.quorum(2, members) }).pipe(
        Node.andThen(Node.map(writing("out.txt"), String)),
        Node.bindPlanned((text) => Node.race({ reads: step("b", text), fails: Node.fail("no") })),
        Node.catch({ onFailure: (error) => Node.andThen(step("c", error), step("d", error)) }),
        Node.branch({ if: Boolean, then: () => Inner.to({}), else: (value) => Flow.park("why", value) })
      )
  })
  const graph = Graph.build(Outer)
  expect(JSON.stringify(planOf(graph))).toBe(JSON.stringify(paged(graph)))
  expect(planOf(graph).nodes.every(isSmall)).toBe(true)
})

it.each([
  ["name", (text) => Node.all({ [text]: step("a") })],
  ["files", writing]
])("calls no node small whose %s a page would refuse", (_, plan) => {
  const graph = Graph.build(plan("€".repeat(4_000)))
  expect(() => paged(graph)).toThrow("does not fit a page")
  expect(planOf(graph).nodes.every(isSmall)).toBe(false)
})
