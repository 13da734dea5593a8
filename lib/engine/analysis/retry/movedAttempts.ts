/**
 * Say a kept step paid from inside its own code, and a deploy has since given `pay` a node of its own. The new run
 * keeps the step, and would pay again at that node. This finds such attempts, so that they need consent.
 */
import type { IrreversibleAttempt } from "../../../store/inherited.ts"
import { callsThatBegin, isWorthSearching, newCalls } from "../../runtime/changedCode/newCalls.ts"
import type { NewRun } from "./NewRun.ts"

export const movedAttempts = ({ retryPlan, trial }: NewRun) => {
  const { run, round: retried, before, nodes, targets } = retryPlan.source
  const { kept } = retryPlan
  const settled = new Set(kept.map((item) => targets.get(item)))
  const calls = newCalls(before, nodes).filter(
    ({ nodeId }) => !settled.has(nodeId) && trial.nodes.stateOf(nodeId) !== "skipped"
  )
  const repeatsOf = callsThatBegin(calls)
  const risks = [...new Set(calls.flatMap(({ risk }) => risk ?? []))]
  const childFlowAt = new Map(kept.flatMap(({ child, nodeId, action }) => (child ? [[nodeId, action]] : [])))
  return {
    /** The records of kept children are read only if so. */
    mayBeInKeptChild: childFlowAt.size > 0 && calls.some(isWorthSearching),
    has: ({ round, node, action, state, inside, seenAt }: IrreversibleAttempt): boolean => {
      const isElsewhere = seenAt.runId !== run.id
      if (round !== retried.address.ordinal || (inside === undefined && !isElsewhere)) return false
      const names = [action, ...(isElsewhere ? [seenAt.flow] : []), ...(state === "deleted" ? risks : [])]
      return names.some((name) => repeatsOf(name, childFlowAt.get(node)).length > 0)
    }
  }
}
