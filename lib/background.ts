/** Work that goes on for as long as a scope is open. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import type * as Fiber from "effect/Fiber"
import * as Latch from "effect/Latch"
import type * as Scope from "effect/Scope"
import { setTimeout } from "node:timers/promises"

/** Keeps a turn that fails at once from taking a whole core. */
const restAfterFailureMillis = 250

/** A sleep in real time, whatever clock the flows run on. */
export const realSleep = (millis: number): Effect.Effect<void> =>
  Effect.promise((signal) => setTimeout(millis, undefined, { signal }))

/** Gives a wait that ends each time the interval has passed, in real time. */
export const realInterval = Effect.fnUntraced(function* (millis: number) {
  const due = Latch.makeUnsafe(false)
  yield* Effect.acquireRelease(
    Effect.sync(() => setInterval(() => due.openUnsafe(), millis)),
    (timer) => Effect.sync(() => clearInterval(timer))
  )
  return Effect.andThen(due.await, due.close)
})

/**
 * Runs `turn`, then `pause`, again and again. A failure does not end the loop. It is logged once, however long it lasts,
 * and so is the next success. `name` begins those messages, as in "Pruning old runs".
 */
export const backgroundLoop = <R>(
  name: string,
  turn: Effect.Effect<unknown, unknown, R>,
  pause: Effect.Effect<unknown> = Effect.void
): Effect.Effect<Fiber.Fiber<never>, never, Scope.Scope | R> => {
  let isFailing = false
  const logged = Effect.matchCauseEffect(turn, {
    onSuccess: () => {
      if (!isFailing) return Effect.void
      isFailing = false
      return Effect.logInfo(`${name} works again`)
    },
    onFailure: (cause) => {
      if (Cause.hasInterruptsOnly(cause)) return Effect.interrupt
      const log = isFailing ? Effect.void : Effect.logWarning(`${name} failed, and will be tried again`, cause)
      isFailing = true
      return Effect.andThen(log, realSleep(restAfterFailureMillis))
    }
  })
  return Effect.forkScoped(Effect.forever(Effect.andThen(logged, pause)))
}
