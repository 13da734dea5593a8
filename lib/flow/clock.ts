/** Recorded time, on which every durable timer is built. */
import * as Clock from "effect/Clock"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { builtInActions } from "../plan/stepKind.ts"
import { make as makeAction } from "./Action/make.ts"
import { type DurableDeferred, make as makeDeferred } from "./deferred/model.ts"
import { awaitDeferred } from "./deferred/wait.ts"
import { annotateWaiting, FlowInstance } from "./FlowRuntime/instance.ts"
import { FlowRuntime } from "./FlowRuntime/port.ts"

const TypeId = "@smthrs/flow/DurableClock"

/** A timer that outlives its process: a name, a duration, and the deferred that it completes. */
export interface DurableClock {
  readonly [TypeId]: typeof TypeId
  readonly name: string
  readonly duration: Duration.Duration
  readonly deferred: DurableDeferred<typeof Schema.Void>
}

export const makeClock = (name: string, millis: number): DurableClock => ({
  [TypeId]: TypeId,
  name,
  duration: Duration.millis(millis),
  deferred: makeDeferred(`DurableClock/${name}`)
})

/** The time at which the execution first came here. */
export const recordedNow = makeAction({
  name: builtInActions.clockReading,
  success: Schema.Number,
  execute: Clock.currentTimeMillis
})

/** A clock fires once, so each further sleep under one name needs a clock of its own. The first keeps the name. */
export const nextClockName = Effect.fnUntraced(function* (name: string) {
  const earlier = (yield* FlowInstance).actionState.nextOrdinal(`DurableClock/${name}`)
  const inStep = earlier === 0 ? name : `${name} (${earlier + 1})`
  const { claimClock } = yield* FlowRuntime
  return claimClock ? yield* claimClock(inStep) : inStep
})

/** Arms the clock of this name for an epoch time, and gives its deferred. */
export const armClock = Effect.fnUntraced(function* (name: string, dueAt: number) {
  const { flow, executionId } = yield* FlowInstance
  const clock = makeClock(name, Math.max(0, dueAt - (yield* Clock.currentTimeMillis)))
  yield* (yield* FlowRuntime).scheduleClock(flow, { executionId, clock, dueAt })
  return clock.deferred
})

/** Parks the execution until an epoch time. */
export const parkUntil = Effect.fnUntraced(function* (name: string, dueAt: number) {
  const deferred = yield* armClock(name, dueAt)
  yield* annotateWaiting({ reason: "timer", wakeAt: dueAt })
  yield* awaitDeferred(deferred)
})
