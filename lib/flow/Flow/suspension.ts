/** Suspending, and turning what a handler did into a Result. */
import * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as Scope from "effect/Scope"
import { type ActionState, FlowInstance } from "../FlowRuntime/instance.ts"
import { FlowRuntime } from "../FlowRuntime/port.ts"
import type { Instance } from "../strand.ts"
import { CaptureDefects, SuspendOnFailure } from "./annotations.ts"
import { DeadlineExceeded } from "./errors.ts"
import { Complete, type Result, Suspended } from "./result.ts"

const stop = (instance: Instance): Effect.Effect<never> =>
  Effect.withFiber((fiber) => {
    instance.suspended = true
    // A real interruption, so that no `catchCause` on the way up can carry on past the wait.
    fiber.interruptUnsafe(fiber.id)
    return Effect.interrupt
  })

/** What the runtime does before this fiber suspends, if the instance's code has forked it and is still running. */
const forkHook = (instance: Instance, fiber: Fiber.Fiber<unknown, unknown>) =>
  instance.fiber && instance.fiber !== fiber && !instance.fiber.pollUnsafe()
    ? Context.getOrUndefined(fiber.context, FlowRuntime)?.beforeForkSuspends
    : undefined

/** Marks the instance suspended and stops the current fiber. The round starts over when it is resumed. */
export const suspend = (instance: FlowInstance["Service"]): Effect.Effect<never> =>
  Effect.withFiber((fiber) => {
    const before = forkHook(instance, fiber)
    return before
      ? Effect.andThen(Effect.provideService(before, FlowInstance, instance), stop(instance))
      : stop(instance)
  })

export const isSuspension = (instance: Instance, exit: Exit.Exit<unknown, unknown>): boolean =>
  instance.suspended && Exit.isFailure(exit) && Cause.hasInterruptsOnly(exit.cause)

/** Runs an effect on a fiber of its own, so that its suspension is an exit and not the caller's end. */
export const isolate = <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<Exit.Exit<A, E>, never, R> =>
  Effect.uninterruptibleMask((restore) =>
    Effect.flatMap(Effect.forkChild(effect, { startImmediately: true }), (fiber) => {
      const exit = fiber.pollUnsafe()
      if (exit) return Effect.succeed(exit)
      return Effect.onInterrupt(restore(Fiber.await(fiber)), () => Fiber.interrupt(fiber))
    })
  )

/** Drops the interruptions that a failure caused among its siblings. */
export const withoutInterrupts = <E>(cause: Cause.Cause<E>): Cause.Cause<E> =>
  Cause.hasInterruptsOnly(cause) ? cause : Cause.fromReasons(cause.reasons.filter((r) => !Cause.isInterruptReason(r)))

export const letsDefectEscape = (instance: Instance, cause: Cause.Cause<unknown>): boolean =>
  Cause.hasDies(cause) && !Context.get(instance.flow.annotations, CaptureDefects)

const parksOn = (instance: Instance, cause: Cause.Cause<unknown>) =>
  Context.get(instance.flow.annotations, SuspendOnFailure) &&
  !Cause.hasInterruptsOnly(cause) &&
  !(Cause.squash(cause) instanceof DeadlineExceeded)

/** What an exit means for its round. It fails with a defect that the flow does not capture. */
export const resultOf = <A, E>(instance: Instance, exit: Exit.Exit<A, E>): Effect.Effect<Result<A, E>> => {
  if (Exit.isSuccess(exit)) return Effect.succeed(instance.handoff ?? new Complete({ exit }))
  if (isSuspension(instance, exit) && !instance.interrupted) {
    return Effect.succeed(new Suspended(instance.cause ? { cause: instance.cause } : {}))
  }
  const cause = withoutInterrupts(exit.cause)
  if (letsDefectEscape(instance, cause)) return Effect.orDie(Effect.failCause(cause))
  if (!parksOn(instance, cause)) return Effect.succeed(new Complete({ exit: Exit.failCause(cause) }))
  instance.suspended = true
  instance.cause = Cause.die(Cause.squash(cause))
  return Effect.succeed(new Suspended({ cause: instance.cause }))
}

/** Runs an effect as a round: applies `CaptureDefects` and `SuspendOnFailure`, and closes the scope unless it parks. */
export const intoResult = <A, E, R>(
  effect: Effect.Effect<A, E, R>
): Effect.Effect<Result<A, E>, never, Exclude<R, Scope.Scope> | FlowInstance> =>
  Effect.flatMap(FlowInstance, (instance) =>
    isolate(Effect.scoped(effect)).pipe(
      Effect.flatMap((exit) => resultOf(instance, exit)),
      Effect.onExit((exit) => {
        if (Exit.isFailure(exit)) return Scope.close(instance.scope, exit)
        if (exit.value._tag === "Suspended") return Effect.void
        return Scope.close<unknown, E>(instance.scope, exit.value._tag === "Complete" ? exit.value.exit : Exit.void)
      })
    )
  )

// The pause lets a sibling that has just finished one step begin its next.
export const othersDone = (state: ActionState): Effect.Effect<void> =>
  Effect.flatMap(Effect.andThen(state.latch.await, Effect.yieldNow), () =>
    state.count === 0 ? Effect.void : othersDone(state)
  )

/** Lets the dispatches in flight finish before a suspension. On a forked fiber the runtime decides when that is due. */
export const readyToSuspend = (instance: Instance): Effect.Effect<void> =>
  Effect.withFiber((fiber) => (forkHook(instance, fiber) ? Effect.void : othersDone(instance.actionState)))

/** Counts an effect while it runs. The result is for one use. */
export const inFlight = <A, E, R>(state: ActionState, effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> => {
  let hasEntered = false
  const entered = Effect.suspend(() => {
    hasEntered = true
    if (state.count++ === 0) state.latch.closeUnsafe()
    return effect
  })
  const leave = () => {
    if (hasEntered && --state.count === 0) state.latch.openUnsafe()
    return undefined
  }
  return Effect.onExitPrimitive(entered, leave, true)
}

/** Counts an effect as a dispatch in flight. If it suspends, it first waits for the others to finish or suspend. */
export const wrapActionResult = <A, E, R>(
  effect: Effect.Effect<A, E, R>,
  isSuspend: (value: A) => boolean
): Effect.Effect<A, E, R | FlowInstance> =>
  Effect.flatMap(FlowInstance, (instance) =>
    Effect.tap(inFlight(instance.actionState, effect), (value) =>
      isSuspend(value) ? readyToSuspend(instance) : Effect.void
    )
  )
