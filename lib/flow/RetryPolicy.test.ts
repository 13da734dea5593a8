import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Random from "effect/Random"
import * as Schema from "effect/Schema"
import { expect, it } from "vitest"
import * as RetryPolicy from "./RetryPolicy.ts"

const base = { initialMs: 100, factor: 2, maxMs: 500 }
const delay = (...args: Parameters<typeof RetryPolicy.nextDelay>) => Option.getOrNull(RetryPolicy.nextDelay(...args))

it.each([
  ["initialMs", 0],
  ["initialMs", Infinity],
  ["factor", 0],
  ["factor", NaN],
  ["maxMs", 99],
  ["maxAttempts", 0],
  ["maxAttempts", 1.5],
  ["expirationMs", 0],
  ["jitterRatio", 1.1],
  ["jitterRatio", NaN]
])("refuses a %s of %d when it is made and when it is decoded", (field, value) => {
  const options = { ...base, [field]: value }
  expect(() => RetryPolicy.make(options)).toThrow(RangeError)
  expect(() => RetryPolicy.make(options)).toThrow(`: ${field} must`)
  expect(() => Schema.decodeUnknownSync(RetryPolicy.RetryPolicy)(options)).toThrow(`${field} must`)
})

it("keeps its own frozen copy of the non-retryable tags", () => {
  const tags = ["A"]
  const { nonRetryable } = RetryPolicy.make({ ...base, nonRetryable: tags })
  tags.push("B")
  expect([nonRetryable, Object.isFrozen(nonRetryable)]).toEqual([["A"], true])
})

it("names two policies", () => {
  expect(RetryPolicy.defaultRetryPolicy).toStrictEqual({ initialMs: 200, factor: 1.5, maxMs: 30_000 })
  expect(RetryPolicy.transient).toStrictEqual({ initialMs: 5_000, factor: 2, maxMs: 300_000, expirationMs: 7_200_000 })
})

it("grows to the cap and stays there, even when the power overflows", () => {
  expect([1, 2, 3, 4, 5_000].map((attempt) => delay(base, attempt))).toEqual([100, 200, 400, 500, 500])
})

it("gives up at the last attempt", () => {
  expect([2, 3].map((attempt) => delay({ ...base, maxAttempts: 3 }, attempt))).toEqual([200, null])
})

it("never waits past its expiry", () => {
  const delays = [0, 850, 950, 1_001].map((elapsedMs) => delay({ ...base, expirationMs: 1_000 }, 3, { elapsedMs }))
  expect(delays).toEqual([400, 150, null, null])
})

it("gives up on numbers that make no sense", () => {
  const broken = [{ maxMs: 50 }, { initialMs: -1 }, { factor: NaN }, { maxMs: Infinity }, { expirationMs: NaN }]
  const delays = broken.map((fields) => delay({ ...base, ...fields }, 2))
  delays.push(
    delay(base, NaN),
    delay(base, 1, { elapsedMs: NaN }),
    delay({ ...base, jitterRatio: 1 }, 1, { random: NaN })
  )
  expect(new Set(delays)).toEqual(new Set([null]))
})

it("takes at most the jitter ratio off a delay", () => {
  const delays = [0, 0.5, undefined].map((random) => delay({ ...base, jitterRatio: 0.2 }, 1, { random }))
  expect(delays).toEqual([80, 90, 100])
})

it("draws on Random only for a policy with jitter", () => {
  let draws = 0
  const random = { nextDoubleUnsafe: () => ++draws / 4, nextIntUnsafe: () => 0 }
  const run = <A>(effect: Effect.Effect<A>) => Effect.runSync(Effect.provideService(effect, Random.Random, random))
  const jittered = { ...base, jitterRatio: 1 }
  expect(run(RetryPolicy.nextDelayEffect(base, 1))).toEqual(Option.some(100))
  expect(run(RetryPolicy.nextDelayEffect(jittered, 1))).toEqual(Option.some(25))
  expect(run(RetryPolicy.decideEffect(jittered, { attempt: 1, error: "x" }))).toEqual(RetryPolicy.retryAfter(50))
})

it("reads an own tag, or else the first name, and runs no getter", () => {
  const guarded = Object.defineProperty(new Error("x"), "name", { get: () => expect.unreachable() })
  const errors = [{ _tag: "A", name: "B" }, new RangeError("x"), Object.create({ _tag: "A" }), guarded, "A", null]
  expect(errors.map(RetryPolicy.errorTag)).toEqual(["A", "RangeError", undefined, undefined, undefined, undefined])
})

it("says why it gives up", () => {
  const policy = RetryPolicy.make({ ...base, maxAttempts: 3, expirationMs: 1_000, nonRetryable: ["Declined"] })
  const decide = (attempt: number, _tag: string, elapsedMs = 0) =>
    RetryPolicy.decide(policy, { attempt, error: { _tag }, elapsedMs })
  expect(decide(1, "Busy")).toEqual({ _tag: "RetryAfter", delayMs: 100 })
  expect(decide(3, "Declined")).toEqual({ _tag: "GiveUp", reason: "nonRetryable" })
  expect(decide(3, "Busy")).toEqual(RetryPolicy.giveUp("exhausted"))
  expect(decide(1, "Busy", 2_000)).toEqual(RetryPolicy.giveUp("expired"))
})

it("waits as long as an error asks, within the policy's bounds", () => {
  const policy = RetryPolicy.make({ ...base, maxAttempts: 3, expirationMs: 60_000 })
  const decide = (error: unknown, attempt = 1) => RetryPolicy.decide(policy, { attempt, error, elapsedMs: 1_000 })
  expect(decide({ retryAfterMs: 59_000 })).toEqual(RetryPolicy.retryAfter(59_000))
  expect(decide({ cause: { retryAfterMs: 9_000 } })).toEqual(RetryPolicy.retryAfter(9_000))
  expect(decide({ retryAfterMs: 59_001 })).toEqual(RetryPolicy.giveUp("expired"))
  expect(decide({ retryAfterMs: 9_000 }, 3)).toEqual(RetryPolicy.giveUp("exhausted"))
  for (const retryAfterMs of [1, -1, NaN, Infinity, "9000", null]) {
    expect(decide({ retryAfterMs })).toEqual(RetryPolicy.retryAfter(100))
  }
})

it.each(["CacheCorruptionDetected", "AttemptEvidenceQuarantined"])("never retries %s", (name) => {
  expect(RetryPolicy.isNonRetryable(base, { _tag: `@smthrs/engine-store/${name}` })).toBe(true)
})

it("reads stored outcomes of spent retries", () => {
  const decode = Schema.decodeUnknownSync(
    Schema.Union([RetryPolicy.RetryPolicyExpired, RetryPolicy.RetryAttemptsExhausted])
  )
  const fields = { actionName: "a", attempt: 2, expirationMs: 5, maxAttempts: 2 }
  const expired = { ...fields, _tag: "@smthrs/flow/RetryPolicyExpired", code: "retry_policy_expired" }
  const exhausted = { ...fields, _tag: "@smthrs/flow/RetryAttemptsExhausted", code: "retry_attempts_exhausted" }
  expect(decode(expired)).toBeInstanceOf(RetryPolicy.RetryPolicyExpired)
  expect(decode(exhausted)).toBeInstanceOf(RetryPolicy.RetryAttemptsExhausted)
})
