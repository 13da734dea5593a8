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

/** Has the `StepFailed` of an irreversible step say that it may have taken effect, for whoever gets that error. */
export const withDoubtStated = (exit: Exit.Exit<unknown, unknown>, actionName: string): Exit.Exit<unknown, unknown> => {
  if (Exit.isSuccess(exit)) return exit
  const subject = `The action "${actionName}"`
  const stated = (error: unknown) => {
    const failure = stepFailureIn(error)
    if (!failure || failure.mayHaveTakenEffect) return error
    // The doubt comes first, since a long message is cut short. The error may be that of a step inside this one.
    const rest = failure.message.startsWith(subject)
      ? `, though it${failure.message.slice(subject.length)}`
      : `. ${failure.message}`
    return { ...failure, mayHaveTakenEffect: true, message: `${subject} may have taken effect${rest}` }
  }
  return stepFailureOf(exit) ? Exit.failCause(Cause.map(exit.cause, stated)) : exit
}

/** Leaves the attempt without an outcome, as a crash would, and holds the run until a person has decided on it. */
export const holdAsUnknown = (round: Round, key: string, failure: Json): undefined => {
  const { steps } = round.history
  const step = steps.get(key)!
  const { data, seq, at } = lastAttempt(step)
  const noted = { ...data, failure: hidePasswords(failure, round.passwords.all) }
  putAttempt(steps, { state: "started", data: noted, seq, at }, step)
  const earlier = round.quarantine
  // The run is held for something else, so this step is found only by a later drive, which must know the error too.
  if (earlier && earlier.cause !== "outcome_unknown") return void round.journal.note("started", () => noted)
  // Steps in flight side by side often fail together, and one hold lists them all. They may be in other items of a loop.
  const others = earlier?.steps?.flatMap((other) => round.top.holderOf(other.key)?.history.steps.get(other.key) ?? [])
  round.quarantine = undefined
  round.halt(unknownOutcome([...(others ?? []), step]))
}
