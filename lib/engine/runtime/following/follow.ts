/** How a caller outside any flow learns what has become of a run. */
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type * as Flow from "../../../flow/Flow/model.ts"
import { Complete, type Result, Suspended } from "../../../flow/Flow/result.ts"
import { FlowExecutionNotFound, SuspendedResumeGaveUp } from "../../../flow/FlowRuntime/errors.ts"
import type { ExecuteOptions } from "../../../flow/FlowRuntime/port.ts"
import * as RetryPolicy from "../../../flow/RetryPolicy.ts"
import { resume } from "../../../store/commands/resume.ts"
import { hasEnded, waitReasons } from "../../../store/entries.ts"
import type { Reader } from "../../../store/Reader.ts"
import { parseExecutionId } from "../../../flow/roundIds.ts"
import { readExit } from "../../values/exits.ts"
import { admit, type AdmitParts } from "../admission/admit.ts"
import type { Followers } from "./Followers.ts"
import { parkedFailure } from "./parkedFailure.ts"

const isParked = (status: string) => status === "suspended" || status === "quarantined"

const storedExit = (reader: Reader, runNo: number) =>
  Effect.promise(async () => (await reader.exits([runNo])).get(runNo)!)

export const poll = Effect.fnUntraced(function* (
  reader: Reader,
  flow: Flow.Any,
  executionId: string
): Effect.fn.Return<Option.Option<Result<unknown, unknown>>, FlowExecutionNotFound> {
  const { runId, round } = parseExecutionId(executionId)
  const run = yield* Effect.promise(() => reader.run({ id: runId }))
  const isKnown = run?.id === runId && (round === undefined ? run.flow === flow._tag : round <= run.round)
  if (!isKnown) return yield* new FlowExecutionNotFound({ executionId })
  if (isParked(run.status)) {
    const mayHaveFailed = run.waitReason === waitReasons.failure || run.status === "quarantined"
    const cause = mayHaveFailed ? yield* parkedFailure(reader, flow, run.no, run.round) : undefined
    return Option.some(new Suspended(cause ? { cause } : {}))
  }
  if (!hasEnded(run.status)) return Option.none()
  return Option.some(new Complete({ exit: yield* readExit(yield* storedExit(reader, run.no), flow) }))
})

/** Admits or joins a run, and gives its result. It only polls a parked run if that has no wake-up, or has a budget. */
export const executeAndFollow = Effect.fnUntraced(function* (
  parts: AdmitParts & { readonly followers: Followers },
  flow: Flow.Any,
  options: ExecuteOptions
) {
  const { reader, writer, followers, activeRuns, now } = parts
  const { executionId, suspendedRetryPolicy: budget } = options
  const following = yield* followers.follow(executionId)
  const { no, isNew } = (yield* admit(parts, flow, options))!
  following.seen = { no, epoch: 0 }
  const since = now()
  // A driver in this process says when it lets go.
  if (isNew || activeRuns.drivesById.has(executionId)) yield* following.released.await

  for (let attempt = 1; following.exit === undefined;) {
    following.released.closeUnsafe()
    const run = (yield* Effect.promise(() => reader.run({ no })))!
    if (hasEnded(run.status)) return yield* Effect.flatten(readExit(yield* storedExit(reader, no), flow))
    if (isParked(run.status)) following.seen = { no, epoch: run.epoch }
    const needsResume = run.status === "suspended" && (yield* Effect.promise(() => reader.needsResume(no, run.round)))
    if (!needsResume && !(budget && isParked(run.status))) {
      yield* following.released.await
      continue
    }
    const delay = yield* RetryPolicy.nextDelayEffect(budget ?? RetryPolicy.defaultRetryPolicy, attempt, {
      elapsedMs: now() - since
    })
    if (Option.isNone(delay)) {
      const message = `The run is still parked, and this caller's suspendedRetryPolicy is spent after ${attempt} looks`
      return yield* Effect.die(new SuspendedResumeGaveUp({ flowName: flow._tag, executionId, attempt, message }))
    }
    attempt++
    const hasMoved = yield* Effect.raceFirst(
      Effect.as(following.released.await, true),
      Effect.as(Effect.sleep(delay.value), false)
    )
    if (needsResume && !hasMoved)
      yield* Effect.promise(() => writer.command(resume(executionId, true, { at: now() })).catch(() => undefined))
  }
  return yield* Effect.flatten(readExit(following.exit, flow))
}, Effect.scoped)
