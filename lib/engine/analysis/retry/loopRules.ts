/** The two reasons to start a loop over that no step has. */
import { locate } from "../../../store/loops/planned.ts"
import type { BegunWork } from "../adopt/record.ts"
import type { Source } from "./source.ts"

/** Going back to a loop that had completed, and to none of its items, can only mean to run it again. */
export const hasChosenWholeLoop = ({ round, point }: Source, { loop, result, nodeId }: BegunWork): boolean => {
  const depthOf = (address: string) => locate(round.history.plan!, address).indexes.length
  return result !== undefined && !loop!.verdict && depthOf(point) <= depthOf(nodeId!)
}

/** A finished item has registered a rollback or a finalizer. Only the step's action says which loop that was in. */
export const mayHaveRolledBack = ({ round, inOpenItems }: Source, { loop }: BegunWork): boolean => {
  const { cleanups, steps } = round.top.history
  const ofFinished = [...cleanups.values()].filter(
    ({ key }) => key !== "flow" && !steps.has(key) && !inOpenItems.has(key)
  )
  const actions = new Set(ofFinished.map(({ action }) => action))
  const planned = new Set(round.history.plan!.nodes.map(({ action }) => action))
  // An action that no node calls was dispatched inside a step, which may be in any loop.
  return loop!.calls.some(({ action }) => actions.has(action!)) || [...actions].some((action) => !planned.has(action))
}
