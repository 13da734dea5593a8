/**
 * Release 0.1.0 began every member of an `all` ahead of the producer of its `bindPlanned`. A replay now comes to such a
 * member only once the producer has succeeded. Until then, not reaching it is no sign that the code has changed.
 */
import { hasSucceeded } from "../round/Nodes.ts"
import type { Round } from "../round/Round.ts"

/** Tells whether the node at a position waits for a producer that had not succeeded in the record either. */
export const beganEarly = ({ nodes, history }: Round): ((position: number) => boolean) => {
  const { nodes: planned, edges } = nodes.plan!
  const unfinished = new Set(
    history.plan?.ids.flatMap((id) => (hasSucceeded(history.nodes.get(id)) ? [] : [nodes.positionOf(id)]))
  )
  const isProducer = (at: number) => planned[at]!.role === "first" && planned[planned[at]!.parent!]!.mode === "bind"
  const isOpen = (at: number) => unfinished.has(at) && !hasSucceeded(nodes.seen[at])
  const gated = new Set(edges.flatMap(([from, to]) => (isProducer(from) && isOpen(from) ? [to] : [])))
  return (position) => gated.has(position) && nodes.seen[position] === undefined
}
