import * as Effect from "effect/Effect"
import * as Schedule from "effect/Schedule"

/** Waits out a database that fails. Starting over instead would send again what has been sent. */
export const stored = <A>(use: () => Promise<A>): Effect.Effect<A> =>
  Effect.tryPromise(use).pipe(
    Effect.tapError(({ cause }) => Effect.logWarning("Notifications wait for the database", cause)),
    Effect.retry(Schedule.spaced("30 seconds")),
    Effect.orDie
  )
