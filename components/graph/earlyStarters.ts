import { groupBy } from "effect/Array"
import type { GraphEdge, GraphNode } from "../../lib/api/client.ts"
import { gatesIn, type PlanView } from "../../lib/flow/graph/gates.ts"
import type { Layout } from "./layout.ts"

/** Whether `node` is entered together with its parent, with no barrier, decision or inline call to hold it back. */
const entersWith = (parent: GraphNode, { role }: GraphNode) => {
  if (role === "next") return parent.mode === "bind"
  if (role === "body") return parent.parent === undefined
  return role !== "step" && role !== "then" && role !== "else" && role !== "failure" && role !== "undo"
}

const viewOf = (nodes: ReadonlyArray<GraphNode>, edges: ReadonlyArray<GraphEdge>): PlanView<GraphNode> => {
  const byId = new Map(nodes.map((node) => [node.id, node]))
  const children = groupBy(nodes, (node) => node.parent ?? "")
  const incoming = groupBy(edges, (edge) => edge.to)
  return {
    childrenOf: ({ id }) => children[id] ?? [],
    readsOf: ({ id }) =>
      (incoming[id] ?? []).flatMap(({ from, reason }) => {
        const source = byId.get(from)
        return source && reason !== "continuation" && source.parent !== id ? [source] : []
      }),
    describe: (node) => node
  }
}

/** The members of an `all` that are entered with the run, and wait for no other node. */
const unheld = (nodes: ReadonlyArray<GraphNode>, edges: ReadonlyArray<GraphEdge>) => {
  const members = new Set<string>()
  if (!nodes.some(({ mode }) => mode === "bind")) return members
  const view = viewOf(nodes, edges)
  const gated = new Set(gatesIn(nodes, view).keys())
  const entered = new Map<string | undefined, GraphNode>()
  for (const node of nodes.toReversed()) {
    const parent = entered.get(node.parent)
    const isEntered = node.parent === undefined || (parent !== undefined && entersWith(parent, node))
    if (!isEntered || gated.has(node) || view.readsOf(node).length > 0) continue
    entered.set(node.id, node)
    if (parent?.kind === "All") members.add(node.id)
  }
  return members
}

/** The items that are drawn after a step but do not wait for it, as sealed members after `Node.bindPlanned` may not. */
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
