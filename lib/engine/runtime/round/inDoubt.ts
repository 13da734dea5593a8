/**
 * Say a payment with a key throws or times out. It may have been made all the same, and is in doubt until a later attempt
 * gets an answer or a person decides. If the run leaves it so, it is treated like an attempt that was cut off.
 */
import { type Verdict, verdictName } from "../../../flow/interpreter/verdict.ts"
import { stepFailureIn } from "../../../plan/StepFailed.ts"
import type { Json } from "../../../store/entries.ts"
import { type Attempt, lastAttempt, type Step } from "../../../store/history.ts"
import { addressesAround } from "../../../store/loops/planned.ts"
import { parseExit, parseSuccess } from "../../../store/records.ts"
import { stepsAround } from "../repeats/irreversibleCall.ts"
import type { Round } from "./Round.ts"

export const leavesDoubt = ({ state, data }: Attempt): boolean =>
  state === "outcome" && data.mayHaveTakenEffect === true && data.decidedBy === undefined

export const isInDoubt = (step: Step): boolean => leavesDoubt(lastAttempt(step))

/** It is in doubt, and a further attempt is due that may settle that. */
export const isRetryingInDoubt = (step: Step): boolean => {
  const last = lastAttempt(step)
  return last.state === "outcome" && last.data.retryAt !== undefined && isInDoubt(step)
}

/** The `StepFailed` in a stored exit. */
export const stepFailureInExit = (exit: string): Json | undefined => {
  const stored = parseExit(exit)
  const reasons = stored._tag === "Failure" ? stored.cause : []
  return reasons.flatMap((reason) => (reason._tag === "Fail" && stepFailureIn(reason.error)) || [])[0]
}

/** A run that was cancelled while parked has not been walked, so only its record has the states. */
const stateOf = (holder: Round, nodeId: string): string | undefined =>
  holder.nodes.stateOf(nodeId) ??
  holder.history.nodes.get(nodeId) ??
  (holder.item && stateOf(holder.item.outer, nodeId))

/** Whether this node's own failure has reached a catch's arm, or a loop that collects failures. */
const isCaughtInPlan = (holder: Round, nodeId: string): boolean => {
  const plan = holder.nodes.plan ?? holder.history.plan
  if (!plan) return false
  const line = [...addressesAround(plan, nodeId)]
  for (const [depth, { at, id }] of line.entries()) {
    const parent = line[depth + 1]
    if (!parent || stateOf(holder, id) !== "failed") return false
    const { role, name } = plan.nodes[at]!
    if (role === "each" && plan.nodes[parent.at]!.mode === "collect") return true
    if (role === "protected") {
      // A catch's arm comes just before it in the plan.
      const arm = stateOf(holder, parent.id + plan.nodes[parent.at - 1]!.segment)
      if (stateOf(holder, parent.id) !== "failed" || (arm ?? "skipped") !== "skipped") return true
    }
    // Of several members or items that fail, only the first has its error passed on.
    const verdict = holder.waits.get(verdictName(parent.id))?.exit
    const member = role === "each" ? id.slice(id.lastIndexOf(".") + 1) : (name ?? role!)
    if (verdict && !parseSuccess<Verdict>(verdict).deciders.includes(member)) return false
  }
  return false
}

const hasFailed = (step: Step) => {
  const last = lastAttempt(step)
  return last.state === "outcome" && !last.data.ok
}

/**
 * It is in doubt, and the flow's own code has not been told: it is still backing off, or nothing has caught its
 * `StepFailed`. Code that is no plan has caught a failure if it has gone on from it, so the caller says if the round has.
 */
export const isLeftInDoubt = (step: Step, holder: Round, hasRoundFailed: boolean): boolean => {
  if (!isInDoubt(step)) return false
  if (isRetryingInDoubt(step)) return true
  const line = stepsAround(holder.history.steps, step.key)
  if (!line.every(hasFailed)) return false
  if (step.nodeId !== undefined) return !isCaughtInPlan(holder, step.nodeId)
  return hasRoundFailed && line.includes(holder.failures.at(-1)?.step ?? step)
}
