/** Reading and completing a deferred from inside its execution. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { dual } from "effect/Function"
import * as Option from "effect/Option"
import type * as Schema from "effect/Schema"
import type { CodecServices } from "../codec.ts"
import { suspend, withoutInterrupts, wrapActionResult } from "../Flow/suspension.ts"
import { FlowInstance } from "../FlowRuntime/instance.ts"
import { FlowRuntime, type Question } from "../FlowRuntime/port.ts"
import { noteAwaiting } from "../strand.ts"
import type { AnyWithProps, DurableDeferred } from "./model.ts"

type Inside = FlowRuntime | FlowInstance

/** The deferred's recorded exit, if it has one yet. */
export const peek = <Success extends Schema.Constraint, Error extends Schema.Constraint>(
  self: DurableDeferred<Success, Error>
) =>
  FlowRuntime.use((runtime) => runtime.deferredResult(self)) as Effect.Effect<
    Option.Option<Exit.Exit<Success["Type"], Error["Type"]>>,
    never,
    Inside
  >

/** Records an exit, unless there is one. */
export const settle = Effect.fnUntraced(function* (self: AnyWithProps, exit: Exit.Exit<unknown, unknown>, at?: number) {
  const { flow, executionId } = yield* FlowInstance
  const runtime = yield* FlowRuntime
  yield* runtime.deferredDone(self, { flowName: flow._tag, executionId, deferredName: self.name, exit, at })
})

/** Suspends until the deferred is complete, under the annotation that was last declared. */
export const suspendOn = Effect.fnUntraced(function* (deferredName: string, question?: Question) {
  const instance = yield* FlowInstance
  const { openWait } = yield* FlowRuntime
  noteAwaiting(instance, [deferredName])
  if (openWait) yield* openWait({ deferredName, waiting: instance.waiting, question })
  yield* wrapActionResult(Effect.void, () => true)
  return yield* suspend(instance)
})

/** Gives the deferred's exit, and suspends the execution for as long as there is none. */
export const awaitDeferred = <Success extends Schema.Constraint, Error extends Schema.Constraint>(
  self: DurableDeferred<Success, Error>
): Effect.Effect<Success["Type"], Error["Type"], Inside | Success["DecodingServices"] | Error["DecodingServices"]> =>
  Effect.flatMap(peek(self), (exit) =>
    Option.isNone(exit)
      ? suspendOn(self.name)
      : Effect.flatMap(FlowInstance, (instance) => {
          instance.waiting = undefined
          instance.awaited?.add(self.name)
          return exit.value
        })
  )

/** Runs an effect and records its exit in the deferred. A suspension or an interruption records nothing. */
export const into: {
  <Success extends Schema.Constraint, Error extends Schema.Constraint>(
    self: DurableDeferred<Success, Error>
  ): <R>(
    effect: Effect.Effect<Success["Type"], Error["Type"], R>
  ) => Effect.Effect<Success["Type"], Error["Type"], R | Inside | CodecServices<Success | Error>>
  <Success extends Schema.Constraint, Error extends Schema.Constraint, R>(
    effect: Effect.Effect<Success["Type"], Error["Type"], R>,
    self: DurableDeferred<Success, Error>
  ): Effect.Effect<Success["Type"], Error["Type"], R | Inside | CodecServices<Success | Error>>
} = dual(2, <A, E, R>(effect: Effect.Effect<A, E, R>, self: AnyWithProps) =>
  Effect.onExit(effect, (exit) => {
    if (Exit.isSuccess(exit)) return settle(self, exit)
    return Cause.hasInterruptsOnly(exit.cause)
      ? Effect.void
      : settle(self, Exit.failCause(withoutInterrupts(exit.cause)))
  })
)
