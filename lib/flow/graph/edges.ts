/** The edges of a graph, which all follow from its nodes. */
import { gatingOf, type PlanView, subtreeOf } from "./gates.ts"
import type { Edge, EdgeReason, GraphNode } from "./model.ts"
import type { PlanNode } from "./PlanNode.ts"

/** Calls `draw` for each edge that ends on the node, in order. */
export const drawEdges = (
  node: GraphNode,
  draw: (from: GraphNode, to: GraphNode, reason: EdgeReason) => void
): void => {
  for (const earlier of node.follows) draw(earlier, node, earlier.role === "protected" ? "failure" : "continuation")
  for (const read of node.reads) {
    // What is read from a protected node is its failure.
    if (read.role !== "protected") draw(read, node, "value")
    else if (!node.follows.includes(read)) draw(read, node, "failure")
  }
  for (const child of node.children) draw(child, node, "value")
}

export const edgesOf = (nodes: ReadonlyArray<GraphNode>): ReadonlyArray<Edge> => {
  const edges: Array<Edge> = []
  for (const node of nodes) drawEdges(node, (from, to, reason) => edges.push({ from: from.id, to: to.id, reason }))
  return edges
}

const idOf = (node: GraphNode) => node.id

export const dependenciesOf = ({ follows, reads, children }: GraphNode): ReadonlyArray<string> => {
  if (reads.length > 0) return Array.from(new Set([...follows, ...reads, ...children]), idOf)
  const ids = follows.map(idOf)
  for (const child of children) ids.push(child.id)
  return ids
}

const builtView: PlanView<PlanNode> = {
  childrenOf: (node) => node.children,
  readsOf: (node) => node.reads,
  describe: ({ kind, ast }) =>
    ast._tag === "ActionCall"
      ? { kind, action: ast.action.name, tier: ast.action.tier }
      : { kind, mode: ast._tag === "FlowCall" ? ast.mode : undefined }
}

/** Once a `bindPlanned` is built in full, tells each part of its continuation whether it waits for the producer. */
export const placeGates = ({ ast, children }: PlanNode): void => {
  if (ast._tag !== "AndThen" || ast.mode !== "bind") return
  const [producer, continuation] = children
  if (!producer || !continuation) return
  const { waiting, early } = gatingOf(producer, continuation, builtView)
  for (const node of waiting) {
    node.gates = [...node.gates, producer]
    if (node.follows.includes(producer) || node.reads.includes(producer)) continue
    node.follows = [...node.follows, producer]
    node.dependencies = dependenciesOf(node)
  }
  for (const member of early)
    for (const node of subtreeOf(member, builtView)) node.aheadOf = [...node.aheadOf, producer]
}
