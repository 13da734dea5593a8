/** The time by which a run must settle, shared by all its rounds and kept across restarts. */
import * as Clock from "effect/Clock"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { armClock, recordedNow } from "./clock.ts"
import { durableMillis, isStorableTime } from "./duration.ts"
import { DeadlineExceeded } from "./Flow/errors.ts"
import { Handoff, type LineageDeadline } from "./Flow/result.ts"
import { FlowInstance } from "./FlowRuntime/instance.ts"
import type { FlowRuntime } from "./FlowRuntime/port.ts"

/** The deadline to start. It counts from `startedAtMs`, or else from when the execution first came here. */
export interface Options {
  readonly flowName: string
  readonly deadline?: Duration.Input | undefined
  readonly startedAtMs?: number | undefined
}

const expiry = (deadline: LineageDeadline) => deadline.startedAtMs + deadline.deadlineMs

const declared = Effect.fnUntraced(function* ({ flowName, deadline, startedAtMs }: Options) {
  if (deadline === undefined) return undefined
  const deadlineMs = durableMillis(`deadline of flow "${flowName}"`, deadline, "positive")
  const started = { startedAtMs: startedAtMs ?? (yield* recordedNow), deadlineMs }
  if (isStorableTime(expiry(started))) return started
  return yield* Effect.die(new RangeError(`The deadline of flow "${flowName}" is not a time that a store can record`))
})

/** Arms the execution's deadline: the one it inherited, or else the one given. Gives nothing if there is neither. */
export const start: (
  options: Options
) => Effect.Effect<LineageDeadline | undefined, never, FlowRuntime | FlowInstance> = Effect.fnUntraced(
  function* (options) {
    const deadline = (yield* FlowInstance).lineageDeadline ?? (yield* declared(options))
    if (deadline) yield* armClock(`system/deadline/${expiry(deadline)}`, expiry(deadline))
    return deadline
  }
)

/** The whole milliseconds that are left: zero or less once the deadline has passed. */
export const remainingMs = (deadline: LineageDeadline): Effect.Effect<number> =>
  Effect.map(Clock.currentTimeMillis, (now) => Math.ceil(expiry(deadline) - now))

/** Runs `body` until the deadline, and then dies with `Flow.DeadlineExceeded`. A handoff carries the deadline on. */
export const within =
  (deadline: LineageDeadline | undefined, flowName: string) =>
  <A, E, R>(body: Effect.Effect<A, E, R>): Effect.Effect<A, E, R | FlowInstance> =>
    deadline === undefined
      ? body
      : Effect.gen(function* () {
          const instance = yield* FlowInstance
          const message = `The flow "${flowName}" did not settle within its deadline of ${deadline.deadlineMs} ms`
          const expire = Effect.suspend(() =>
            Effect.die(new DeadlineExceeded({ ...deadline, flowName, executionId: instance.executionId, message }))
          )
          const left = yield* remainingMs(deadline)
          const value = yield* left <= 0 ? expire : Effect.raceFirst(body, Effect.delay(expire, left))
          if (instance.handoff) {
            const { flow, payload, capabilityCeilings } = instance.handoff
            instance.handoff = new Handoff({ flow, payload, capabilityCeilings, deadline })
          }
          return value
        })

/** `start`, then `within`. The engine does this for every flow that declares a `deadline`. */
export const bound =
  (options: Options) =>
  <A, E, R>(body: Effect.Effect<A, E, R>): Effect.Effect<A, E, R | FlowRuntime | FlowInstance> =>
    Effect.flatMap(start(options), (deadline) => within(deadline, options.flowName)(body))
