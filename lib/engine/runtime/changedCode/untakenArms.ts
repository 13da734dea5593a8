import type { Nodes } from "../round/Nodes.ts"

/**
 * Tells whether the node at a position is in the arm that a branch did not take. A node that was skipped for another
 * reason, such as a failure beside it or a lost race, is still a call that the plan makes.
 */
export const inUntakenArm = (nodes: Nodes): ((position: number) => boolean) => {
  const planned = nodes.plan!.nodes
  const isArm = (at: number) => planned[at]!.role === "then" || planned[at]!.role === "else"
  const isSkipped = (at: number) => nodes.seen[at] === "skipped"
  const entered = new Set(planned.flatMap(({ parent }, at) => (isArm(at) && !isSkipped(at) ? [parent] : [])))
  return (position) => {
    for (let at: number | undefined = position; at !== undefined; at = planned[at]!.parent) {
      if (isArm(at) && isSkipped(at) && entered.has(planned[at]!.parent)) return true
    }
    return false
  }
}
