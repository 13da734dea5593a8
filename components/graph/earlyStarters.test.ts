import { expect, it } from "vitest"
import { planOf } from "../../lib/engine/runtime/round/storedPlan.ts"
import { Graph } from "../../lib/flow/index.ts"
import { confirm, pay, step } from "../../lib/flow/test-support/steps.ts"
import { Node } from "../../lib/plan/index.ts"
import { earlyStarters } from "./earlyStarters.ts"
import { layOut } from "./layout.ts"

const earlyAfter = (producer) => {
  const graph = Graph.build(
    Node.bindPlanned(producer, (result) => Node.all({ free: step("a"), reads: step("b", result), pay: pay("c") }))
  )
  const nodes = planOf(graph).nodes.map((node, at) => {
    const { id, parent } = graph.nodes[at]
    return { ...node, id, parent: parent?.id, state: "pending" }
  })
  return [...earlyStarters(layOut(nodes, new Map(), new Map()), nodes, graph.edges)]
}

it("marks only a sealed member that ignores the result as starting at once", () => {
  expect(earlyAfter(step("first"))).toEqual(["step:root.then.all.free"])
})

it("marks no member after a question", () => {
  expect(earlyAfter(confirm("ok"))).toEqual([])
})
