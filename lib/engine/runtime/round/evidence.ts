/** What a round's record says that a person must see before anything runs. */
import { sha256 } from "../../../plan/digest.ts"
import { waitReasons } from "../../../store/entries.ts"
import { type Attempt, lastAttempt, type Step } from "../../../store/history.ts"
import { type Finding, type Round, stepRef } from "./Round.ts"

const listed = (steps: ReadonlyArray<Step>) => {
  const names = [...new Set(steps.map((step) => `"${stepRef(step).action}"`))]
  return names.slice(0, 5).join(", ") + (names.length > 5 ? " and others" : "")
}

export const unknownOutcome = (steps: ReadonlyArray<Step>): Finding => ({
  cause: "outcome_unknown",
  message: `${listed(steps)} began and was cut off. It cannot be undone or safely repeated, and nobody knows if it took effect.`,
  steps: steps.map(stepRef)
})

/** The irreversible steps that have begun, and have no outcome. Call it only while none is in flight. */
const cutOff = (round: Round): ReadonlyArray<Step> =>
  [...round.history.steps.values()].filter((step) => {
    const { state, data } = lastAttempt(step)
    return state === "started" && data.tier === "irreversible"
  })

/** Those too that were waiting for something in mid-effect, if they will not be entered again. */
export const abandoned = (round: Round, isEnding: boolean): ReadonlyArray<Step> =>
  [...round.history.steps.values()].filter((step) => {
    const { state, data } = lastAttempt(step)
    if (data.tier !== "irreversible" || (state !== "started" && state !== "suspended")) return false
    const hasLost = step.nodeId !== undefined && round.nodes.stateOf(step.nodeId) === "skipped"
    return isEnding || hasLost || (state === "started" && round.reached.has(step.key))
  })

const consentToDamage = ({ data }: Attempt) => `Consent/evidence/${data.key}#${data.attempt}`

const isDamaged = (attempt: Attempt) =>
  attempt.state === "outcome" && sha256(attempt.exit ?? "") !== attempt.data.digest

/** An operator has seen that the outcome is damaged, and has resumed the run without restoring it. */
export const isAcceptedAsDamaged = (round: Round, attempt: Attempt): boolean =>
  round.waits.isDone(consentToDamage(attempt)) && isDamaged(attempt)

const findDamage = (round: Round): Finding | undefined => {
  const steps = [...round.history.steps.values()].filter((step) => {
    const unseen = step.attempts.filter((made) => isDamaged(made) && !round.waits.isDone(consentToDamage(made)))
    for (const made of unseen) {
      round.waits.open(consentToDamage(made), undefined, {
        reason: waitReasons.evidence,
        detail: { subject: made.data.action }
      })
    }
    return unseen.length > 0
  })
  if (steps.length === 0) return undefined
  const message =
    `The recorded outcome of ${listed(steps)} no longer matches its digest. ` +
    "Restore it from a backup, or resume to let the step fail. It will not run again by itself."
  return { cause: "evidence_corrupt", message, steps: steps.map(stepRef) }
}

export const examine = (round: Round): ReadonlyArray<Finding> => {
  const unknown = cutOff(round).filter((step) => !lastAttempt(step).data.keyed)
  return [unknown.length > 0 ? unknownOutcome(unknown) : undefined, findDamage(round)].filter(
    (finding) => finding !== undefined
  )
}
