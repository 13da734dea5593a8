/** Stops an attempt's body once it has run for its action's `timeout`. */
import * as Cause from "effect/Cause"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import { encodeJson } from "../../../flow/codec.ts"
import { isolate } from "../../../flow/Flow/suspension.ts"
import type { Instance } from "../../../flow/strand.ts"
import { StepFailed } from "../../../plan/StepFailed.ts"

const timedOut = (actionName: string, timeout: Duration.Input) => {
  const message = `The action "${actionName}" timed out after ${Duration.format(Duration.fromInputUnsafe(timeout))}`
  const json = Effect.orDie(encodeJson(StepFailed, new StepFailed({ code: "timed_out", actionName, message })))
  return Effect.map(json, Exit.fail)
}

/**
 * As `isolate`. It is not `Effect.timeout`, under which the body could not suspend on a durable wait. A body that
 * suspends ends here, and has the whole timeout again when it is entered again.
 */
export const isolateWithTimeout = (
  actionName: string,
  timeout: Duration.Input,
  instance: Instance,
  body: Effect.Effect<unknown, unknown>
): Effect.Effect<Exit.Exit<unknown, unknown>> =>
  Effect.suspend(() => {
    let hasPassed = false
    const stop = Effect.sync(() => {
      if (instance.suspended) return
      hasPassed = true
      instance.fiber?.interruptUnsafe()
    })
    const exit = Effect.acquireUseRelease(
      Effect.forkChild(Effect.andThen(Effect.sleep(timeout), stop), { startImmediately: true }),
      () => isolate(body),
      Fiber.interrupt
    )
    return Effect.flatMap(exit, (own) =>
      hasPassed && Exit.isFailure(own) && Cause.hasInterrupts(own.cause)
        ? timedOut(actionName, timeout)
        : Effect.succeed(own)
    )
  })
