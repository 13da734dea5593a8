/** Whether a failed attempt is followed by another, and the wait in between. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { IrreversibleRetryRequiresIdempotencyKey } from "../../../flow/Action/errors.ts"
import { mustNotRepeat } from "../../../flow/Action/inline.ts"
import * as Fault from "../../../flow/Fault.ts"
import * as RetryPolicy from "../../../flow/RetryPolicy.ts"
import { noteAwaiting } from "../../../flow/strand.ts"
import { StepFailed } from "../../../plan/StepFailed.ts"
import { type AttemptData, type OutcomeData, waitReasons } from "../../../store/entries.ts"
import type { Attempt } from "../../../store/history.ts"
import { parseExit } from "../../../store/records.ts"
import { describe } from "../../values/defects.ts"
import { readExit, writeDefect, type Written } from "../../values/exits.ts"
import type { Dispatch } from "./identify.ts"

/** A longer backoff is a durable timer, so that the run parks. */
const longestInMemoryMillis = 5_000

/** The wait that an operator's resume completes, to give a step that has failed for good a new attempt. */
export const consentToRetry = ({ key, attempt }: AttemptData): string => `Consent/retry/${key}#${attempt}`

/** The wait between a failed attempt and the next. */
export const backoffName = ({ key, attempt }: AttemptData): string => `Retry/${key}#${attempt}`

export const attemptsOf = ({ round, key, pass }: Dispatch): ReadonlyArray<Attempt> =>
  round.history.steps.get(key)?.attempts.filter(({ data }) => data.pass === pass) ?? []

/** The attempts that count against the policy: those since the step last failed for good. */
const sequenceOf = (dispatch: Dispatch) => {
  const attempts = attemptsOf(dispatch)
  return attempts.slice(
    attempts.findLastIndex((made) => made.state === "outcome" && made.data.retryAt === undefined) + 1
  )
}

/** A `StepFailed` that comes from a step inside this one has had its retries there. */
const isRetriedByDefault = ({ name, idempotencyKey }: Dispatch["action"], error: unknown): boolean =>
  error instanceof StepFailed
    ? error.actionName === name
    : idempotencyKey !== undefined && Fault.of(error).class === "infra"

/** The decision is recorded with the failure, so no later change of policy or restart can alter it. */
export const decideRetry = Effect.fnUntraced(function* (
  dispatch: Dispatch,
  { attempt }: AttemptData,
  written: Written
) {
  const { action, round } = dispatch
  const final = { written, retryAt: undefined }
  const exit = yield* readExit(written.text, action)
  if (Exit.isSuccess(exit) || !Cause.hasFails(exit.cause) || Cause.hasDies(exit.cause)) return final
  const error = Cause.squash(exit.cause)
  const policy = action.retryPolicy ?? (isRetriedByDefault(action, error) ? RetryPolicy.transient : undefined)
  if (!policy || (error instanceof StepFailed && RetryPolicy.isNonRetryable(policy, error.cause))) return final

  const sequence = sequenceOf(dispatch)
  const now = round.env.now()
  const elapsedMs = now - sequence[0]!.data.startedAt
  const decision = yield* RetryPolicy.decideEffect(policy, { attempt: sequence.length, error, elapsedMs })
  if (decision._tag === "GiveUp") return final
  if (!mustNotRepeat(action))
    return { written, retryAt: Math.min(Math.ceil(now + decision.delayMs), Number.MAX_SAFE_INTEGER) }
  const refusal = new IrreversibleRetryRequiresIdempotencyKey({ actionName: action.name, attempt: attempt + 1 })
  return { written: writeDefect(Object.assign(refusal, { cause: error })), retryAt: undefined }
})

/** One line about a stored failure, or nothing if the failure holds secrets, which this cannot mask. */
export const describeFailure = (data: OutcomeData, exit: string): string | undefined => {
  const stored = parseExit(exit)
  const reason = stored._tag === "Failure" && !data.exitMasks ? stored.cause[0] : undefined
  return (
    reason &&
    describe(reason._tag === "Fail" ? reason.error : reason._tag === "Die" ? reason.defect : "It was interrupted")
  )
}

/** Gives whether the next attempt may begin now. If not, the dispatch must suspend. */
export const backOff = (dispatch: Dispatch, failed: OutcomeData, exit: string): Effect.Effect<boolean> => {
  const { round, caller, nodeId, enclosing } = dispatch
  const name = backoffName(failed)
  const left = failed.retryAt! - round.env.now()
  if (left <= 0 || round.waits.isDone(name)) {
    round.waits.close(name)
    return Effect.succeed(true)
  }
  if (enclosing?.mustFinish || round.isUnwinding) return Effect.as(Effect.sleep(left), true)
  if (left <= longestInMemoryMillis && !round.waits.get(name)) {
    return Effect.raceFirst(Effect.as(round.halted.await, false), Effect.as(Effect.sleep(left), true))
  }
  const detail = { subject: failed.action, attempt: failed.attempt, message: describeFailure(failed, exit) }
  round.waits.open(name, nodeId, { reason: waitReasons.retry, dueAt: failed.retryAt, detail })
  noteAwaiting(caller, [name])
  return Effect.succeed(false)
}
