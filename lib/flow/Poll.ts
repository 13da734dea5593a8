/** A flow that checks, sleeps and checks again. Each attempt is a round, and each wait a durable timer. */
import * as Effect from "effect/Effect"
import type * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import * as Node from "../plan/Node.ts"
import { makeSystem } from "./Action/make.ts"
import { PollExhausted } from "./builtInErrors.ts"
import { callerLocation } from "./declaredAt.ts"
import { durableMillis } from "./duration.ts"
import * as Flow from "./Flow/index.ts"
import type { FlowRuntime } from "./FlowRuntime/port.ts"
import * as Sleep from "./Sleep.ts"

/** How the wait grows from one attempt to the next. */
export type Backoff = "fixed" | "linear" | "exponential"

/** What a check reports: whether the poll is over, and what it read. */
export interface Check<out Result> {
  readonly satisfied: boolean
  readonly output: Result
}

/** The success schema of a check action. */
export const CheckResult = <Result extends Schema.Top>(result: Result) =>
  Schema.Struct({ satisfied: Schema.Boolean, output: result })

export { PollExhausted }

/** The tag of `exhausted`. */
export const exhaustedTag = "system/poll-exhausted"

/** The step that fails a poll after its last attempt. */
export const exhausted = makeSystem(exhaustedTag, {
  payload: { poll: Schema.String, attempts: Schema.Number },
  success: Schema.Never,
  error: PollExhausted
})

/** The implementation of `exhausted`. Our engine has it built in. */
export const layer: Layer.Layer<never, never, FlowRuntime> = exhausted.toLayer(({ poll, attempts }) =>
  Effect.fail(new PollExhausted({ poll, attempts, message: `"${poll}" was not satisfied after ${attempts} attempts` }))
)

/** The milliseconds to wait after this attempt. */
export const delayMillis = (options: {
  readonly intervalMs: number
  readonly backoff: Backoff
  readonly attempt: number
}): number => {
  const { intervalMs, backoff, attempt } = options
  if (backoff === "fixed" || intervalMs === 0) return intervalMs
  return intervalMs * (backoff === "linear" ? attempt : 2 ** (attempt - 1))
}

/** What a poll can fail with. */
export const Failure = Schema.Union([PollExhausted, Sleep.SleepRequestInvalid])

/** A poll's payload: its input, and the attempt that the round is, which is 1 when absent. */
export type PayloadSchema<Input extends Schema.Struct.Fields> = Schema.Struct<
  Input & { readonly attempt: Schema.optional<typeof Schema.Number> }
>

/** What a poll declares. */
export interface Options<Input extends Schema.Struct.Fields, Result extends Schema.Top, R> {
  readonly input: Input
  readonly result: Result
  /** One attempt. It may not fail: say what a failure means with `Node.catch`. */
  readonly check: (
    payload: Schema.Struct.Type<Input> & { readonly attempt: number }
  ) => Node.Node<Check<NoInfer<Result>["Type"]>, never, R>
  readonly intervalMs: number
  readonly maxAttempts: number
  /** `fixed` by default. */
  readonly backoff?: Backoff | undefined
  /** After the last attempt: `fail` with `PollExhausted` (the default), or give its output. */
  readonly onTimeout?: "fail" | "return-last" | undefined
}

type ErasedOptions = Options<{}, Schema.Top, unknown>

const checkBounds = (tag: string, { input, intervalMs, maxAttempts, backoff = "fixed" }: ErasedOptions) => {
  if (Object.hasOwn(input, "attempt"))
    throw new TypeError(`The input of poll "${tag}" may not have a field named attempt`)
  if (!Number.isSafeInteger(maxAttempts) || maxAttempts < 1) {
    throw new RangeError(`maxAttempts of poll "${tag}" must be a whole number of at least 1`)
  }
  durableMillis(`intervalMs of poll "${tag}"`, intervalMs)
  durableMillis(`The last wait of poll "${tag}"`, delayMillis({ intervalMs, backoff, attempt: maxAttempts - 1 }))
}

const isSatisfied = Node.capture({}, (check: Check<unknown>) => check.satisfied)

/** Declares a poll, which is an ordinary flow. */
export function make<
  const Tag extends string,
  Input extends Schema.Struct.Fields,
  Result extends Schema.Top,
  R = never
>(tag: Tag, options: Options<Input, Result, R>): Flow.Flow<Tag, PayloadSchema<Input>, Result, typeof Failure, R>
export function make(tag: string, options: ErasedOptions): Flow.Any {
  checkBounds(tag, options)
  const { check, intervalMs, maxAttempts, backoff = "fixed", onTimeout = "fail" } = options

  const body = ({ attempt = 1, ...input }: { readonly attempt?: number | undefined }) =>
    Node.branch(check({ ...input, attempt }), {
      if: isSatisfied,
      then: ({ output }) => Flow.done(output),
      else: ({ output }): Node.Node<unknown, typeof Failure.Type> => {
        if (attempt >= maxAttempts) {
          return onTimeout === "fail" ? exhausted.call({ poll: tag, attempts: attempt }) : Flow.done(output)
        }
        const wait = Sleep.action.call({ millis: delayMillis({ intervalMs, backoff, attempt }) })
        return Node.andThen(wait, poll.to({ ...input, attempt: attempt + 1 }))
      }
    })

  const poll: Flow.Flow<string, PayloadSchema<{}>, Schema.Top, typeof Failure, unknown> = Flow.make(tag, {
    payload: { ...options.input, attempt: Schema.optional(Schema.Number) },
    success: options.result,
    error: Failure,
    maxRounds: maxAttempts,
    declaredFrom: { declaredAt: callerLocation() },
    body: Node.capture({ tag, intervalMs, maxAttempts, backoff, onTimeout }, body)
  })
  return poll
}
