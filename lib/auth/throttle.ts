/** Slows the guessing of passwords. It counts by email, since a client's address can be forged in a header. */
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as RateLimiter from "effect/persistence/RateLimiter"
import { AuthRefusal } from "./AuthRefusal.ts"

const perEmail = { limit: 10, window: "5 minutes" } as const
const inAll = { limit: 120, window: "1 minute" } as const

const throttled = new AuthRefusal({
  kind: "throttled",
  code: "too_many_attempts",
  message: "There have been too many attempts to sign in. Wait a minute, then try again."
})

export const makeThrottle = Effect.gen(function* () {
  const limiter = yield* Effect.provide(RateLimiter.make, yield* Layer.build(RateLimiter.layerStoreMemory))
  const successes = new Map<string, number>()

  return {
    /** Counts an attempt before it is judged, so that many at once gain nothing. */
    admit: (email: string) =>
      limiter.consume({ ...perEmail, key: `${successes.get(email) ?? 0}:${email}` }).pipe(
        Effect.andThen(limiter.consume({ ...inAll, key: "all" })),
        Effect.mapError(() => throttled)
      ),
    /** Starts the count for this email afresh. */
    forgive: (email: string) => void successes.set(email, (successes.get(email) ?? 0) + 1)
  }
})
