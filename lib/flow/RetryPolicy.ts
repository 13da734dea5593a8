/** Retry policies as plain data, so that the next delay follows from a stored attempt count and survives a restart. */
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Random from "effect/Random"
import * as Schema from "effect/Schema"

const Fields = Schema.Struct({
  initialMs: Schema.Number,
  factor: Schema.Number,
  maxMs: Schema.Number,
  maxAttempts: Schema.optional(Schema.Number),
  expirationMs: Schema.optional(Schema.Number),
  jitterRatio: Schema.optional(Schema.Number),
  nonRetryable: Schema.optional(Schema.Array(Schema.String))
})

const isPositive = (value: number): boolean => Number.isFinite(value) && value > 0

const findFault = (policy: typeof Fields.Type): string | undefined => {
  const { initialMs, factor, maxMs, maxAttempts = 1, expirationMs = 1, jitterRatio = 0 } = policy
  if (!isPositive(initialMs)) return `initialMs must be finite and above zero, not ${initialMs}`
  if (!isPositive(factor)) return `factor must be finite and above zero, not ${factor}`
  if (!Number.isFinite(maxMs) || maxMs < initialMs) return `maxMs must be finite and at least initialMs, not ${maxMs}`
  if (!Number.isSafeInteger(maxAttempts) || maxAttempts < 1) {
    return `maxAttempts must be a safe integer of at least one, not ${maxAttempts}`
  }
  if (!isPositive(expirationMs)) return `expirationMs must be finite and above zero, not ${expirationMs}`
  return jitterRatio >= 0 && jitterRatio <= 1 ? undefined : `jitterRatio must be from zero to one, not ${jitterRatio}`
}

/** Delays that start at `initialMs` and grow by `factor` up to `maxMs`. Decoding checks what `make` checks. */
export const RetryPolicy = Fields.check(Schema.makeFilter(findFault, { title: "validRetryPolicy" }))
export type RetryPolicy = typeof RetryPolicy.Type

/** A frozen policy. Throws a RangeError that names the field out of bounds. */
export const make = (options: RetryPolicy): RetryPolicy => {
  const fault = findFault(options)
  if (fault !== undefined) throw new RangeError(`RetryPolicy.make: ${fault}`)
  const { initialMs, factor, maxMs, maxAttempts, expirationMs, jitterRatio, nonRetryable } = options
  return Object.freeze({
    initialMs,
    factor,
    maxMs,
    ...(maxAttempts !== undefined && { maxAttempts }),
    ...(expirationMs !== undefined && { expirationMs }),
    ...(jitterRatio !== undefined && { jitterRatio }),
    ...(nonRetryable !== undefined && { nonRetryable: Object.freeze([...nonRetryable]) })
  })
}

/** For faults of infrastructure: five seconds, doubling up to five minutes, for two hours. */
export const transient: RetryPolicy = make({ initialMs: 5_000, factor: 2, maxMs: 300_000, expirationMs: 7_200_000 })

/** 200 ms, growing by half up to 30 seconds, for ever. It applies only to an action that names it. */
export const defaultRetryPolicy: RetryPolicy = make({ initialMs: 200, factor: 1.5, maxMs: 30_000 })

/** Try again after a delay. */
export interface RetryAfter {
  readonly _tag: "RetryAfter"
  readonly delayMs: number
}

/** Stop trying, and why. */
export interface GiveUp {
  readonly _tag: "GiveUp"
  readonly reason: "nonRetryable" | "exhausted" | "expired"
}

/** What to do about a failed attempt. */
export type RetryDecision = RetryAfter | GiveUp

/** The decision to try again. */
export const retryAfter = (delayMs: number): RetryDecision => ({ _tag: "RetryAfter", delayMs })

/** The decision to stop. */
export const giveUp = (reason: GiveUp["reason"]): RetryDecision => ({ _tag: "GiveUp", reason })

const codeOf = <const Code extends string>(code: Code) =>
  Schema.Literal(code).pipe(Schema.withConstructorDefault(Effect.succeed(code)))

/** A stored outcome of retries that ran out of time. The engine itself keeps the action's last failure instead. */
export class RetryPolicyExpired extends Schema.TaggedError<RetryPolicyExpired>()("@smthrs/flow/RetryPolicyExpired", {
  code: codeOf("retry_policy_expired"),
  actionName: Schema.String,
  attempt: Schema.Number,
  expirationMs: Schema.Number,
  lastError: Schema.optional(Schema.Unknown)
}) {}

/** A stored outcome of retries that ran out of attempts. The engine itself keeps the action's last failure instead. */
export class RetryAttemptsExhausted extends Schema.TaggedError<RetryAttemptsExhausted>()(
  "@smthrs/flow/RetryAttemptsExhausted",
  {
    code: codeOf("retry_attempts_exhausted"),
    actionName: Schema.String,
    attempt: Schema.Number,
    maxAttempts: Schema.Number,
    lastError: Schema.optional(Schema.Unknown)
  }
) {}

interface Timing {
  /** How long ago the first attempt began. */
  readonly elapsedMs?: number | undefined
}

interface Sample {
  /** From zero to one. At one, the default, jitter takes nothing off the delay. */
  readonly random?: number | undefined
}

interface Failure {
  /** The attempt that failed, counted from one. */
  readonly attempt: number
  readonly error: unknown
}

const clamp = (ratio: number): number => Math.min(1, Math.max(0, ratio))

const schedule = (policy: RetryPolicy, attempt: number, options: Timing & Sample = {}): RetryDecision => {
  const { initialMs, factor, maxMs, maxAttempts, expirationMs, jitterRatio = 0 } = policy
  const { elapsedMs = 0, random = 1 } = options
  const numbers = [initialMs, factor, maxMs, maxAttempts ?? 0, expirationMs ?? 0, jitterRatio, attempt, elapsedMs]
  if (!numbers.every(Number.isFinite) || attempt < 1 || attempt >= (maxAttempts ?? Infinity)) return giveUp("exhausted")
  const interval = Math.min(initialMs * factor ** (attempt - 1), maxMs)
  if (!(interval > 0) || maxMs < initialMs) return giveUp("exhausted")
  const remaining = (expirationMs ?? Infinity) - elapsedMs
  if (remaining < Math.min(initialMs, interval)) return giveUp("expired")
  const delay = Math.min(interval, remaining)
  const delayMs = jitterRatio > 0 ? delay - delay * clamp(jitterRatio) * (1 - clamp(random)) : delay
  return Number.isFinite(delayMs) ? retryAfter(delayMs) : giveUp("exhausted")
}

/**
 * The delay after the one-based `attempt` has failed, or None when the policy gives up. A delay never reaches past
 * `expirationMs`, and the policy gives up once less than `initialMs` of that is left.
 */
export const nextDelay = (policy: RetryPolicy, attempt: number, options?: Timing & Sample): Option.Option<number> => {
  const decision = schedule(policy, attempt, options)
  return decision._tag === "RetryAfter" ? Option.some(decision.delayMs) : Option.none()
}

const sample = ({ jitterRatio = 0 }: RetryPolicy) => (jitterRatio > 0 ? Random.next : Effect.succeed(1))

/** `nextDelay`, with jitter drawn from the Random service. */
export const nextDelayEffect = (
  policy: RetryPolicy,
  attempt: number,
  options?: Timing
): Effect.Effect<Option.Option<number>> =>
  Effect.map(sample(policy), (random) => nextDelay(policy, attempt, { ...options, random }))

const maxPrototypes = 32

/** An error's own `_tag`, or else its `name`, which may be inherited. No getter is run. */
export const errorTag = (error: unknown): string | undefined => {
  if (typeof error !== "object" || error === null) return undefined
  try {
    const tag: unknown = Object.getOwnPropertyDescriptor(error, "_tag")?.value
    if (typeof tag === "string") return tag
    let owner: object | null = error
    for (let depth = 0; owner !== null && depth < maxPrototypes; depth++) {
      const name = Object.getOwnPropertyDescriptor(owner, "name")
      if (name !== undefined) return typeof name.value === "string" ? name.value : undefined
      owner = Object.getPrototypeOf(owner)
    }
  } catch {
    // A proxy may refuse to be inspected, and that must not hide the failure being classified.
  }
  return undefined
}

/** The errors that no policy retries, because a retry would hide damaged records. */
export const defaultNonRetryable: ReadonlyArray<string> = Object.freeze([
  "@smthrs/engine-store/CacheCorruptionDetected",
  "@smthrs/engine-store/AttemptEvidenceQuarantined"
])

/** Whether an error's tag is in `defaultNonRetryable` or in the policy's own list. */
export const isNonRetryable = (policy: RetryPolicy, error: unknown): boolean => {
  const tag = errorTag(error)
  return tag !== undefined && (defaultNonRetryable.includes(tag) || policy.nonRetryable?.includes(tag) === true)
}

const ownField = (value: unknown, name: string): unknown => {
  try {
    return Object.getOwnPropertyDescriptor(Object(value), name)?.value
  } catch {
    // As in `errorTag`, a proxy may refuse to be inspected.
    return undefined
  }
}

/** The wait that an error asks for in its own `retryAfterMs`, or in that of its `cause`, as in a `StepFailed`. */
const waitAskedBy = (error: unknown): number => {
  const asked = [error, ownField(error, "cause")].map((source) => ownField(source, "retryAfterMs"))
  return asked.find((millis): millis is number => typeof millis === "number" && isPositive(millis)) ?? 0
}

/**
 * Decides what follows a failed attempt. An error with a `retryAfterMs` is not retried sooner than that, and not at
 * all if that is past `expirationMs`.
 */
export const decide = (policy: RetryPolicy, options: Failure & Timing & Sample): RetryDecision => {
  if (isNonRetryable(policy, options.error)) return giveUp("nonRetryable")
  const decision = schedule(policy, options.attempt, options)
  const askedMs = waitAskedBy(options.error)
  if (decision._tag === "GiveUp" || askedMs <= decision.delayMs) return decision
  return askedMs + (options.elapsedMs ?? 0) > (policy.expirationMs ?? Infinity)
    ? giveUp("expired")
    : retryAfter(askedMs)
}

/** `decide`, with jitter drawn from the Random service. */
export const decideEffect = (policy: RetryPolicy, options: Failure & Timing): Effect.Effect<RetryDecision> =>
  Effect.map(sample(policy), (random) => decide(policy, { ...options, random }))
