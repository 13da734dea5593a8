/** Turns a graph into the stored plan. Each node keeps only what its id adds to its parent's. */
import { drawEdges } from "../../../flow/graph/edges.ts"
import type { EdgeReason, Graph, GraphNode } from "../../../flow/graph/model.ts"
import { calleeOf, modeOf } from "../../../flow/interpreter/pages.ts"
import type { Json, PlanNode, StoredPlan } from "../../../store/entries.ts"

/** The order of the fields is part of the plan's digest. */
export const planOf = (graph: Graph): StoredPlan => {
  const edges: Array<StoredPlan["edges"][number]> = []
  const draw = (from: GraphNode, to: GraphNode, reason: EdgeReason) => edges.push([from.index, to.index, reason])
  const nodes = graph.nodes.map((node): PlanNode => {
    drawEdges(node, draw)
    return {
      segment: node.segment,
      kind: node.kind,
      role: node.role,
      name: node.name,
      label: node.label,
      mode: modeOf(node),
      action: calleeOf(node),
      tier: node.ast._tag === "ActionCall" ? node.ast.action.tier : undefined,
      effects: node.effects as Json,
      declaredAt: node.declaredAt,
      parent: node.parent?.index
    }
  })
  return { nodes, edges }
}
