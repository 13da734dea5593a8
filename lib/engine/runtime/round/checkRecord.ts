/** Finds what an operator must see before a round goes on: steps with unknown outcomes, and damaged outcomes. */
import { sha256 } from "../../../plan/digest.ts"
import { type EndStatus, type Json, waitReasons } from "../../../store/entries.ts"
import { type Attempt, lastAttempt, type Step } from "../../../store/history.ts"
import { describe } from "../../values/defects.ts"
import { listActions } from "../../values/refusals.ts"
import { isInDoubt, isLeftInDoubt, isRetryingInDoubt, stepFailureInExit } from "./inDoubt.ts"
import { type QuarantineReason, type Round, stepRef } from "./Round.ts"

/** The `StepFailed` that has left a step's outcome unknown, if it was not simply cut off. */
export const failureBehind = (step: Step): Json | undefined => {
  if (!isInDoubt(step)) return lastAttempt(step).data.failure
  const exits = step.attempts.flatMap((made) => (made.state === "outcome" && !isDamaged(made) && made.exit) || [])
  return exits.map(stepFailureInExit).findLast((failure) => failure !== undefined)
}

const howTheyEnded = (steps: ReadonlyArray<Step>): string => {
  const failures = steps.flatMap((step) => failureBehind(step) ?? [])
  const names = listActions(steps.map(stepRef))
  if (failures.length === 0) return `${names} began and was cut off`
  const first = describe(failures[0]).replace(/\.$/, "")
  return steps.length === 1 ? first : `${names} began and did not finish. ${first}`
}

/** Those of the round and of its open items. */
const stepsWhere = (round: Round, test: (step: Step, holder: Round) => boolean): ReadonlyArray<Step> =>
  [...round.withItems()].flatMap((holder) => [...holder.history.steps.values()].filter((step) => test(step, holder)))

export const unknownOutcome = (steps: ReadonlyArray<Step>): QuarantineReason => ({
  cause: "outcome_unknown",
  message: `${howTheyEnded(steps)}. It cannot be undone or safely repeated, and nobody knows if it took effect.`,
  steps: steps.map(stepRef)
})

/**
 * The irreversible steps that began and will never get an answer: they were cut off, lost a race, or their round is
 * ending. `ending` is the status that it ends with, if it does.
 */
export const unfinishedIrreversible = (round: Round, ending?: EndStatus | "handoff"): ReadonlyArray<Step> =>
  stepsWhere(round, (step, holder) => {
    const { state, data } = lastAttempt(step)
    if (data.tier !== "irreversible") return false
    // Until the round ends, a resume may give a step that has failed another attempt.
    if (ending && state === "outcome") return isLeftInDoubt(step, holder, ending === "failed")
    if (state !== "started" && state !== "suspended" && !isRetryingInDoubt(step)) return false
    const { nodes, reached, isAbandonedItem } = holder
    const hasLost = isAbandonedItem || (step.nodeId !== undefined && nodes.stateOf(step.nodeId) === "skipped")
    return ending !== undefined || hasLost || (state === "started" && reached.has(step.key))
  })

const consentToDamage = ({ data }: Attempt) => `Consent/evidence/${data.key}#${data.attempt}`

export const isDamaged = (attempt: Attempt) =>
  attempt.state === "outcome" && sha256(attempt.exit ?? "") !== attempt.data.digest

/** An operator has seen that the outcome is damaged, and has resumed the run without restoring it. */
export const isAcceptedAsDamaged = (round: Round, attempt: Attempt): boolean =>
  round.waits.isDone(consentToDamage(attempt)) && isDamaged(attempt)

/** Opens the wait that an operator completes by resuming a run whose record or snapshot is damaged. */
export const awaitConsent = ({ top }: Round, name: string, subject: string): void =>
  top.waits.open(name, undefined, { reason: waitReasons.evidence, detail: { subject } })

export const findDamage = (round: Round): QuarantineReason | undefined => {
  const steps = stepsWhere(round, (step) => {
    const unseen = step.attempts.filter((made) => isDamaged(made) && !round.waits.isDone(consentToDamage(made)))
    for (const made of unseen) awaitConsent(round, consentToDamage(made), made.data.action)
    return unseen.length > 0
  })
  if (steps.length === 0) return undefined
  const message =
    `The recorded outcome of ${listActions(steps.map(stepRef))} no longer matches its digest. ` +
    "Restore it from a backup, or resume to let the step fail. It will not run again by itself."
  return { cause: "evidence_corrupt", message, steps: steps.map(stepRef) }
}

const wasCutOffWithoutKey = (step: Step) => {
  const { state, data } = lastAttempt(step)
  return state === "started" && data.tier === "irreversible" && !data.keyed
}

/** Call it only while no step is in flight, since an attempt with no outcome is taken to have been cut off. */
export const checkRecord = (round: Round): ReadonlyArray<QuarantineReason> => {
  const unknown = stepsWhere(round, wasCutOffWithoutKey)
  return [unknown.length > 0 ? unknownOutcome(unknown) : [], findDamage(round) ?? []].flat()
}
