/**
 * An irreversible attempt is handed from a run to its retry, and on to the retry of that. Their plans may differ, so
 * the address of its node is not enough to find that again. It is also stored with what the node calls.
 */
import { memoize } from "effect/Function"
import type { StoredPlan } from "../../../store/entries.ts"
import type { IrreversibleAttempt } from "../../../store/inherited.ts"
import { nodeIds } from "../../../store/history.ts"
import { calleeAt, Callers } from "../../runtime/round/inheritedKeys.ts"

const indexOf = memoize((plan: StoredPlan) => {
  const callees = new Map(nodeIds(plan).map((id, at) => [id, calleeAt(plan.nodes[at]!)]))
  return { callees, callers: new Callers(callees) }
})

/** Notes what the attempt's node calls in `plan`, which is that of its round. */
export const withCaller = (attempt: IrreversibleAttempt, plan: StoredPlan | undefined): IrreversibleAttempt => {
  if (!plan) return attempt
  const { callees, callers } = indexOf(plan)
  const callee = callees.get(attempt.node ?? "")
  return { ...attempt, caller: callee && { ...callee, among: callers.among(callee) } }
}

/** Finds its node in a later run's plan. Where that would be a guess it has none, and so always needs consent. */
export const foundIn = (attempt: IrreversibleAttempt, plan: StoredPlan | undefined): IrreversibleAttempt => {
  const { node, caller } = attempt
  if (!plan || node === undefined) return attempt
  return { ...attempt, node: caller && indexOf(plan).callers.find({ ...caller, node }) }
}
