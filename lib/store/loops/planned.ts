/** Finds the addresses of items in a stored plan, which has only their template. */
import { memoize } from "effect/Function"
import { idInItem, isInLoop, parseItemId, templateSegment } from "../../plan/itemIds.ts"
import type { StoredPlan } from "../entries.ts"
import { lineOf, nodeIds } from "../history.ts"
import type { RecordedLoop } from "./model.ts"

const indexOf = memoize((plan: StoredPlan) => {
  const ids = nodeIds(plan)
  return { ids, positions: new Map(ids.map((id, at) => [id, at])) }
})

/** The position of the node that an address is, or is a copy of, with the indexes of the items around it. */
export const locate = (plan: StoredPlan, nodeId: string) => {
  const { positions } = indexOf(plan)
  const { plannedId, indexes } = parseItemId(nodeId, (id) => plan.nodes[positions.get(id) ?? -1]?.kind === "ForEach")
  return { position: positions.get(plannedId), plannedId, indexes }
}

/** The position of the outermost loop whose template has the node at this position, if any has. */
export const outermostLoopAt = (plan: StoredPlan, position: number): number | undefined => {
  const template = [...lineOf(plan, position)].findLast((at) => plan.nodes[at]!.role === "each")
  return plan.nodes[template ?? -1]?.parent
}

/** A node and each node around it, with their addresses in the same items. */
export function* addressesAround(plan: StoredPlan, nodeId: string): Generator<{ at: number; id: string }> {
  let id = nodeId
  for (const at of lineOf(plan, locate(plan, nodeId).position)) {
    yield { at, id }
    const { role, segment } = plan.nodes[at]!
    id = id.slice(0, role === "each" ? id.lastIndexOf(templateSegment) : -segment.length)
  }
}

/** The nodes of a loop's template, with their addresses in one item. There are none if the plan lacks the loop. */
export const nodesOfItem = (plan: StoredPlan, loop: Pick<RecordedLoop, "id" | "plannedId">, index: number) => {
  const { ids, positions } = indexOf(plan)
  const top = positions.get(loop.plannedId + templateSegment)
  if (top === undefined) return { nodes: [], ids: [], first: 0 }
  // Children come before their parent, and the list just before the template.
  let first = top
  while (plan.nodes[first - 1]!.parent !== top + 1) first--
  return {
    /** The position of the first of them. */
    first,
    nodes: plan.nodes.slice(first, top + 1),
    ids: ids.slice(first, top + 1).map((id) => idInItem(loop, index, id))
  }
}

/** Whether two addresses are in different items of one loop. */
export const areInDifferentItems = (plan: StoredPlan, one: string, other: string): boolean =>
  [...addressesAround(plan, one)].some(({ at, id }) => {
    if (plan.nodes[at]!.role !== "each") return false
    return isInLoop(other, id.slice(0, id.lastIndexOf(templateSegment))) && !`${other}.`.startsWith(`${id}.`)
  })
