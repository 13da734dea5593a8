import type { GraphEdge } from "../../lib/api/client.ts"
import type { Layout } from "./layout.ts"

/**
 * The items that are drawn after a step but wait for none. After `Node.bindPlanned`, a parallel member that does not
 * read the bound value starts with the run.
 */
export const earlyStarters = ({ placed, links }: Layout, edges: ReadonlyArray<GraphEdge>): ReadonlySet<string> => {
  const dependent = new Set(edges.map(({ to }) => to))
  const tops = new Map(placed.map(({ item, y }) => [item.id, y]))
  const afterAStep = new Set<string>()
  const early = new Set<string>()
  for (const { from, to } of links.toSorted((a, b) => tops.get(a.from.id)! - tops.get(b.from.id)!)) {
    if (from.type !== "step" && from.type !== "folded" && !afterAStep.has(from.id)) continue
    afterAStep.add(to.id)
    if (to.type === "step" && to.node.action !== undefined && !dependent.has(to.node.id)) early.add(to.id)
  }
  return early
}
