/** Asks again while the model is busy. Each wait parks the run, and survives a restart. */
import { Effect, Result, Schema } from "effect"
import { Action, DurableClock, RetryPolicy } from "signalbox"
import { ModelError } from "./model.ts"

const whileBusy = RetryPolicy.make({
  initialMs: 10_000,
  factor: 2,
  maxMs: 300_000,
  maxAttempts: 6,
  jitterRatio: 0.2,
  nonRetryable: ["reply/ModelFailed", "reply/ModelThrottled"]
})

/** How far to go along with Retry-After. */
const mostWaits = 5
const longestWaitMs = 3_600_000

export const patiently = Effect.fnUntraced(function* (request: Effect.Effect<string, typeof ModelError.Type>) {
  // A prompt's action has no retry policy, so the request is a step inside it.
  const ask = Action.make({
    name: "reply/ask-model",
    success: Schema.String,
    error: ModelError,
    // Asking again changes nothing outside, but gives another text.
    tier: "sealed",
    nondeterministic: true,
    retryPolicy: whileBusy,
    execute: request
  })
  for (let waits = 0; ; waits++) {
    const reply = yield* Effect.result(ask)
    if (Result.isSuccess(reply)) return reply.success
    const error = reply.failure
    if (error._tag !== "reply/ModelThrottled" || waits === mostWaits || error.waitMs > longestWaitMs)
      return yield* error
    yield* DurableClock.sleep({ name: `Retry-After ${waits + 1}`, duration: error.waitMs, inMemoryThreshold: 0 })
  }
})
