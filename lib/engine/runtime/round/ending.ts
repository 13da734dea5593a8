/** How a round ends: its result in stored form, its finalizers, and the steps that it leaves unknown. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as Scope from "effect/Scope"
import * as Struct from "effect/Struct"
import * as Fault from "../../../flow/Fault.ts"
import { MaxRoundsExceeded } from "../../../flow/Flow/errors.ts"
import type * as Flow from "../../../flow/Flow/model.ts"
import type { Handoff } from "../../../flow/Flow/result.ts"
import { errorTag } from "../../../flow/RetryPolicy.ts"
import { countUnknown } from "../../../store/commands/unknown.ts"
import type { AttemptData, EndStatus, MissedRollback, OutcomeData } from "../../../store/entries.ts"
import { lastAttempt, putAttempt, type Step } from "../../../store/history.ts"
import { hidePasswords } from "../../../store/secrets/passwords.ts"
import type { NewEntry } from "../../../store/write/changes.ts"
import { interrupted, masksOf, writeDefect, writeExit, type Written } from "../../values/exits.ts"
import { exactJson, printable } from "../../values/limits.ts"
import type { LoadedCode } from "../code/Registry.ts"
import { backoffName } from "../step/retry.ts"
import { latestRoundWithUndos } from "../undo/owedUndos.ts"
import { failureBehind } from "./checkRecord.ts"
import { handlerOf, noteLost } from "./cleanups.ts"
import { inheritedKeysOfRound } from "./inheritedKeys.ts"
import { openingEntry } from "./Journal.ts"
import type { Round } from "./Round.ts"

export type Ending = { readonly exit: Exit.Exit<unknown, unknown> } & (
  | {
      readonly status: EndStatus
      readonly written: Written
      readonly fault?: string
      /** The rollbacks that were missed before the run's undos began. */
      readonly missedRollbacks?: ReadonlyArray<MissedRollback> | undefined
    }
  | { readonly status: "handoff"; readonly opening: NewEntry }
)

export const cancelled: Ending = { status: "cancelled", exit: Exit.interrupt(), written: interrupted }

/** The label by which failures are grouped. An error with no registered fault goes by its own tag. */
const faultOf = (cause: Cause.Cause<unknown>) => {
  const error = Cause.squash(cause)
  const { tag } = Fault.of(error)
  return printable(tag === "unregistered" ? (errorTag(error) ?? tag) : tag)
}

export const dying = (defect: unknown): Ending => {
  const exit = Exit.die(defect)
  return { status: "failed", exit, written: writeDefect(defect), fault: faultOf(Cause.die(defect)) }
}

export const completing = (flow: Flow.Any, exit: Exit.Exit<unknown, unknown>): Effect.Effect<Ending> => {
  if (Exit.isFailure(exit) && Cause.hasInterruptsOnly(exit.cause)) return Effect.succeed(cancelled)
  return Effect.map(writeExit(exit, flow, `the flow "${flow._tag}"`), (written) =>
    Exit.isSuccess(exit)
      ? { status: "completed", exit, written }
      : { status: "failed", exit, written, fault: faultOf(exit.cause) }
  )
}

/** Throws if the run has used up its `maxRounds`. */
export const handingOff = (
  round: Round,
  { flow, payload, deadline, capabilityCeilings }: Handoff,
  loadedCode: LoadedCode
): Ending => {
  const { env, address, history, passwords } = round
  const { maxRounds, family, startedIn, flow: flowName } = history.opening
  const roundOrdinal = address.ordinal + 1
  if (maxRounds !== undefined && roundOrdinal >= maxRounds) {
    const message = `The flow "${flowName}" asked for more than its ${maxRounds} rounds`
    throw new MaxRoundsExceeded({ flowName, lineageId: address.runId, maxRounds, roundOrdinal, message })
  }
  const next = loadedCode.get(flow)?.flow
  // A loop that another flow hands off to is bounded too. Its rounds count from here.
  const loopEnd = next?.isLoop && flow !== flowName ? roundOrdinal + (next.maxRounds ?? Infinity) : Infinity
  const bound = loopEnd < (maxRounds ?? Infinity) ? loopEnd : maxRounds
  const inputMasks = next && masksOf(next.payloadSchema, payload)
  const data = { flow, inputMasks, maxRounds: bound, deadline, capabilityCeilings }
  const text = exactJson(`The payload of the flow "${flow}"`, payload)
  const heritage = inheritedKeysOfRound(history.opening.heritage, roundOrdinal, flow, payload)
  const uncached = history.opening.uncached === true || undefined
  const undosIn = latestRoundWithUndos(round)
  const opening = openingEntry(
    roundOrdinal,
    env.now(),
    { ...data, inputPasswords: passwords.in(payload), strict: true, family, startedIn, heritage, uncached, undosIn },
    text
  )
  return { status: "handoff", exit: Exit.void, opening }
}

/** Runs the round's finalizers. One that dies fails a round that would have succeeded. */
export const unwind = Effect.fnUntraced(function* (round: Round, ending: Ending) {
  round.isUnwinding = true
  const closed = yield* Fiber.await(Effect.runForkWith(round.env.services)(Scope.close(round.scope, ending.exit)))
  if (Exit.isSuccess(closed)) return ending
  noteLost(round, [handlerOf(round)])
  yield* Effect.logError(`A finalizer of the run ${JSON.stringify(round.address.runId)} failed`, closed.cause)
  return Exit.isSuccess(ending.exit) ? dying(Cause.squash(closed.cause)) : ending
})

/** A person's decision is written over this, and must not inherit a retry or anything else from the old outcome. */
const withoutOutcome = ({ passwords }: Round, step: Step, outcome: OutcomeData): AttemptData => {
  const failure = failureBehind(step)
  const attempt = Struct.omit(outcome, ["ok", "digest", "exitMasks", "retryAt", "mayHaveTakenEffect", "happened"])
  return { ...attempt, failure: failure && hidePasswords(failure, passwords.all) }
}

/** Marks these steps' outcomes as unknown, in the same commit as the quarantine or end that the caller writes next. */
export const markUnknown = (round: Round, steps: ReadonlyArray<Step>): void => {
  for (const step of steps) {
    const { journal, history, waits } = round.holderOf(step.key)!
    const attempt = lastAttempt(step)
    if (attempt.state === "unknown") continue
    const data = attempt.state === "outcome" ? withoutOutcome(round, step, attempt.data) : attempt.data
    waits.close(backoffName(data))
    journal.note("unknown", () => data)
    putAttempt(history.steps, { seq: attempt.seq, at: attempt.at, data, state: "unknown" }, step)
  }
  const keys = steps.map(({ key }) => key)
  if (keys.length > 0) round.journal.noteCommand(countUnknown(round.address.lease.runNo, keys))
}
