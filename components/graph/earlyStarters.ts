import type { GraphEdge, GraphNode } from "../../lib/api/client.ts"
import type { Layout } from "./layout.ts"

/** Whether `node` is entered together with its parent, with no barrier, decision or inline call to hold it back. */
const entersWith = (parent: GraphNode, { role }: GraphNode) => {
  if (role === "next") return parent.mode === "bind"
  if (role === "body") return parent.parent === undefined
  return role !== "then" && role !== "else" && role !== "failure"
}

/** The members of an `all` that are entered with the run, and read no other node. */
const unheld = (nodes: ReadonlyArray<GraphNode>, edges: ReadonlyArray<GraphEdge>) => {
  const dependent = new Set(edges.map(({ to }) => to))
  const entered = new Map<string | undefined, GraphNode>()
  const members = new Set<string>()
  for (const node of nodes.toReversed()) {
    const parent = entered.get(node.parent)
    if (node.parent === undefined || (parent && entersWith(parent, node))) entered.set(node.id, node)
    if (parent?.kind === "All" && !dependent.has(node.id)) members.add(node.id)
  }
  return members
}

/**
 * The items that are drawn after a step but do not wait for it. After `Node.bindPlanned`, a parallel member that does
 * not read the bound value starts with the run.
 */
export const earlyStarters = (
  { placed, links }: Layout,
  nodes: ReadonlyArray<GraphNode>,
  edges: ReadonlyArray<GraphEdge>
): ReadonlySet<string> => {
  const members = unheld(nodes, edges)
  const tops = new Map(placed.map(({ item, y }) => [item.id, y]))
  const afterAStep = new Set<string>()
  const early = new Set<string>()
  for (const { from, to } of links.toSorted((a, b) => tops.get(a.from.id)! - tops.get(b.from.id)!)) {
    if (from.type !== "step" && from.type !== "group" && !afterAStep.has(from.id)) continue
    afterAStep.add(to.id)
    if (to.type === "step" && members.has(to.node.id)) early.add(to.id)
  }
  return early
}
