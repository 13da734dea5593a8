/** An attempt that threw or timed out. Unlike a declared error, that does not say whether its effect happened. */
import * as Cause from "effect/Cause"
import * as Exit from "effect/Exit"
import { stepFailureIn } from "../../../plan/StepFailed.ts"
import type { Json } from "../../../store/entries.ts"
import { lastAttempt, putAttempt } from "../../../store/history.ts"
import { hidePasswords } from "../../../store/secrets/passwords.ts"
import { unknownOutcome } from "../round/checkRecord.ts"
import type { Round } from "../round/Round.ts"

/** The `StepFailed` in an exit that is in JSON form. */
export const stepFailureOf = (exit: Exit.Exit<unknown, unknown>): Json | undefined =>
  Exit.isFailure(exit)
    ? exit.cause.reasons.flatMap((reason) => (Cause.isFailReason(reason) && stepFailureIn(reason.error)) || [])[0]
    : undefined

/** Leaves the attempt without an outcome, as a crash would, and holds the run until a person has decided on it. */
export const holdAsUnknown = (round: Round, key: string, failure: Json): undefined => {
  const { steps } = round.history
  const step = steps.get(key)!
  const { data, seq, at } = lastAttempt(step)
  const noted = { ...data, failure: hidePasswords(failure, round.passwords.all) }
  putAttempt(steps, { state: "started", data: noted, seq, at }, step)
  // Steps in flight side by side often fail together, and one hold lists them all.
  const held = round.quarantine?.cause === "outcome_unknown" ? round.quarantine.steps : undefined
  if (held) round.quarantine = undefined
  round.halt(unknownOutcome([...(held ?? []).map((other) => steps.get(other.key)!), step]))
}
