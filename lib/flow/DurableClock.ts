/** Timers for use inside an action or a handler. A plan waits with `Sleep`. */
import * as Clock from "effect/Clock"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { make as makeAction } from "./Action/make.ts"
import { armClock, type DurableClock, makeClock, nextClockName } from "./clock.ts"
import { awaitDeferred } from "./deferred/wait.ts"
import { durableMillis, isStorableTime } from "./duration.ts"
import type { FlowInstance } from "./FlowRuntime/instance.ts"
import type { FlowRuntime } from "./FlowRuntime/port.ts"

export type { DurableClock }

/** Declares a clock. Throws a RangeError for a duration that is malformed, negative or too long to store. */
export const make = (options: { readonly name: string; readonly duration: Duration.Input }): DurableClock =>
  makeClock(options.name, durableMillis("duration", options.duration))

/** Waits: in memory up to `inMemoryThreshold` (60 seconds), and parked beyond it. Sleeps may share a name. */
export const sleep = (options: {
  readonly name: string
  readonly duration: Duration.Input
  readonly inMemoryThreshold?: Duration.Input | undefined
}): Effect.Effect<void, never, FlowRuntime | FlowInstance> => {
  const { name, duration, deferred } = make(options)
  const millis = Duration.toMillis(duration)
  if (millis <= durableMillis("inMemoryThreshold", options.inMemoryThreshold ?? "60 seconds")) {
    return makeAction({ name: deferred.name, execute: Effect.sleep(duration) })
  }
  return Effect.flatMap(Clock.currentTimeMillis, (now) =>
    isStorableTime(now + millis)
      ? Effect.flatMap(
          Effect.flatMap(nextClockName(name), (own) => armClock(own, now + millis)),
          awaitDeferred
        )
      : Effect.die(new RangeError(`The clock "${name}" would wake later than a store can record`))
  )
}
