/** One class for every failure, which says whose problem it is, and one ladder of responses to each class. */
import * as Cause from "effect/Cause"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { sortedJson } from "../plan/digest.ts"
import { type Registration, registry } from "./faultTables.ts"
import * as RetryPolicy from "./RetryPolicy.ts"

export { respond, type Response, type State } from "./faultLadder.ts"

/** Whose problem a failure is. `factory` is work that did not converge, and `policy` is work that a limit stopped. */
export const Class = Schema.Literals(["user", "wait", "infra", "dependency", "bug", "factory", "policy"])
export type Class = typeof Class.Type

/** A classified failure. `tag` is the error's `_tag`, then a slash and its code if it has one. */
export const Fault = Schema.Struct({ class: Class, tag: Schema.String })
export type Fault = typeof Fault.Type

/** A class for each code of an error. With `satisfies Rows<Code>`, a new code does not compile until it has one. */
export type Rows<Code extends string> = { readonly [K in Code]: Class }

/** Gives a tag one class, or one for each value of `field`. Throws if the tag already has other rows. */
export const register = <Code extends string>(tag: string, table: Class | Rows<Code>, field = "code"): void => {
  const classes: ReadonlyArray<Class> = typeof table === "string" ? [table] : Object.values(table)
  if (!classes.every((name) => Class.literals.includes(name))) {
    throw new TypeError(`Fault.register: each class of "${tag}" must be one of ${Class.literals.join(", ")}`)
  }
  const registration = { table: typeof table === "string" ? table : { ...table }, field }
  const known = registry.get(tag)
  if (known === undefined || known.isOutdated) registry.set(tag, registration)
  else if (sortedJson(known) !== sortedJson(registration)) {
    throw new Error(`Fault.register: "${tag}" is already registered with different rows`)
  }
}

/** Every registered tag. */
export const registered = (): ReadonlySet<string> => new Set(registry.keys())

const read = (error: unknown, key: string): unknown => {
  try {
    return typeof error === "object" && error !== null ? Reflect.get(error, key) : undefined
  } catch {
    // A getter that throws must not hide the failure being classified.
    return undefined
  }
}

const classify = (error: unknown): Fault | undefined => {
  const tag = read(error, "_tag")
  const registration = typeof tag === "string" && registry.get(tag)
  if (!registration) return undefined
  const { table, field } = registration
  const code = read(error, field)
  if (typeof code !== "string") return { class: typeof table === "string" ? table : "bug", tag }
  const rowClass = typeof table === "string" ? table : Object.hasOwn(table, code) ? table[code] : undefined
  return { class: rowClass ?? "bug", tag: `${tag}/${code}` }
}

const maxCauses = 15

/** Classifies an error by the innermost registered tag among it and its causes. With none, it is an unregistered bug. */
export const of = (error: unknown): Fault => {
  let fault: Fault = { class: "bug", tag: "unregistered" }
  for (let link = error, depth = 0; link !== undefined && depth <= maxCauses; link = read(link, "cause"), depth++) {
    fault = classify(link) ?? fault
  }
  return fault
}

const isTransient = (cause: Cause.Cause<unknown>): boolean =>
  cause.reasons.length > 0 &&
  cause.reasons.every((reason) => Cause.isFailReason(reason) && of(reason.error).class === "infra")

/** Retries an effect that is safe to repeat under `RetryPolicy.transient`, for as long as it fails as `infra`. */
export const retryTransient = <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
  Effect.gen(function* () {
    const startedAt = yield* Clock.currentTimeMillis
    for (let attempt = 1; ; attempt++) {
      const exit = yield* Effect.exit(effect)
      if (Exit.isSuccess(exit) || !isTransient(exit.cause)) return yield* exit
      const elapsedMs = (yield* Clock.currentTimeMillis) - startedAt
      const delay = RetryPolicy.nextDelay(RetryPolicy.transient, attempt, { elapsedMs })
      if (Option.isNone(delay)) return yield* exit
      yield* Effect.sleep(delay.value)
    }
  })

const builtIn: Record<string, Registration["table"]> = {
  "@smthrs/flow/InfraInterrupt": "infra",
  "@smthrs/flow/InfraInterruptRetriesExhausted": "infra",
  "@smthrs/flow/HumanTaskFailed": { rejected: "user", timeout: "factory", request_invalid: "bug" },
  "@smthrs/flow/HumanAnswerInvalid": "user",
  "signalbox/StepFailed": { threw: "bug", timed_out: "dependency" },
  "@smthrs/flow/PollExhausted": "dependency",
  "@smthrs/flow/RetryPolicyExpired": "dependency",
  "@smthrs/flow/RetryAttemptsExhausted": "dependency",
  "@smthrs/flow/DeadlineExceeded": "policy",
  "@smthrs/flow/MaxRoundsExceeded": "policy",
  "@smthrs/flow/CancelRequestFailed": "bug",
  "@smthrs/flow/ConcurrentKeylessDispatch": "bug",
  "@smthrs/flow/DurableDeferred/TokenInvalid": "bug",
  "@smthrs/flow/ExecutionIdRequired": "bug",
  "@smthrs/flow/FlowCycleDetected": "bug",
  "@smthrs/flow/FlowExecutionNotFound": "bug",
  "@smthrs/flow/InterpreterError": "bug",
  "@smthrs/flow/IrreversibleRetryRequiresIdempotencyKey": "bug",
  "@smthrs/flow/SleepRequestInvalid": "bug",
  "@smthrs/flow/UncanonicalIdempotencyKey": "bug",
  "@smthrs/flow/WaitForRequestInvalid": "bug",
  "@smthrs/flow/DuplicateImplementation": "bug",
  "@smthrs/flow/ExecutionIdentityConflict": "bug",
  "@smthrs/flow/SuspendedResumeGaveUp": "bug",
  "@smthrs/engine-store/AttemptEvidenceQuarantined": "bug",
  "@smthrs/engine-store/CacheCorruptionDetected": "bug",
  "@smthrs/plan/GraphBuildError": "bug"
}

for (const [tag, table] of Object.entries(builtIn)) register(tag, table)
