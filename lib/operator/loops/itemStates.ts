/** How an item stands, going by the states of its nodes. */
import { itemId } from "../../plan/itemIds.ts"
import type { PlanNode } from "../../store/entries.ts"
import { isAmongRanges } from "../../store/loops/model.ts"
import { nodesOfItem } from "../../store/loops/planned.ts"
import type { ShownState } from "../graph/nodeStates.ts"
import type { Item, Loops } from "./Loops.ts"

export interface NodeStates {
  readonly loops: Loops
  readonly stateOf: (id: string) => ShownState
}

/** Other nodes only take on the state of a step inside them. */
const doesWork = ({ kind, mode }: PlanNode) => kind === "ActionCall" || kind === "ForEach" || mode === "child"

export const mostPressingFirst = ["unknown", "running", "waiting", "failed"] as const

/** The position of the node whose failure failed `top`, and never of one that a catch or a join recovered from. */
export const failedWithin = (
  nodes: ReadonlyArray<PlanNode>,
  top: number | undefined,
  hasFailed: (position: number) => boolean
): number | undefined => {
  let at = top
  // Parents come after their children, and a catch's failure arm after what it protects, so this goes down the tree.
  for (let position = (top ?? nodes.length) - 1; position >= 0; position--) {
    if (nodes[position]!.parent === at && hasFailed(position)) at = position
  }
  return at
}

/** An item's state, and the node that has it in that state. The item must have been read. */
export const standingOf = ({ loops, stateOf }: NodeStates, { loop, index }: Item) => {
  const { nodes, ids, first } = nodesOfItem(loops.plan, loop, index)
  const standing = (state: ShownState, at = -1) => ({ state, at: ids[at], action: nodes[at]?.action })
  const own = loops.round.history.nodes.get(itemId(loop.id, index))
  const isFinished = isAmongRanges(loop.progress.finished, index)

  if (loop.progress.failing?.includes(index) || own === "failed") {
    const hasFailed = (position: number) => position >= first && stateOf(ids[position - first]!) === "failed"
    return standing("failed", failedWithin(loops.plan.nodes, first + nodes.length - 1, hasFailed)! - first)
  }
  const find = (state: ShownState) => ids.findIndex((id, at) => doesWork(nodes[at]!) && stateOf(id) === state)
  if (find("unknown") !== -1) return standing("unknown", find("unknown"))
  if (isFinished) return standing("built")
  if (loop.isOver) return standing("skipped")
  if (index >= loop.begun) return standing("pending")
  const state = (["running", "waiting"] as const).find((each) => find(each) !== -1)
  return state ? standing(state, find(state)) : standing(loops.round.parked ? "waiting" : "running")
}
