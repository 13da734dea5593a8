/** Finds the undos that a run owes, and would no longer owe once it has adopted a plan. */
import type { StoredPlan } from "../../../store/entries.ts"
import { addressesAround } from "../../../store/loops/planned.ts"
import { type BegunWork, hasFailed } from "./record.ts"

const hasUndo = (plan: StoredPlan, nodeId: string | undefined): boolean =>
  nodeId !== undefined && [...addressesAround(plan, nodeId)].some(({ at }) => plan.nodes[at]!.role === "undoable")

/** Gives the actions and flows that have succeeded, and whose undo goes. `to` is a step's node in the new plan. */
export const findDroppedUndos = (
  steps: ReadonlyArray<{ readonly item: BegunWork; readonly to?: string | undefined }>,
  before: StoredPlan,
  after: StoredPlan
): ReadonlyArray<string> => {
  const dropped = steps.filter(
    ({ item, to }) => item.result && !hasFailed(item) && hasUndo(before, item.nodeId) && !hasUndo(after, to)
  )
  return [...new Set(dropped.map(({ item }) => item.action))]
}
