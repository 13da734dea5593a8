/** Defects have no schema. They are stored as bounded JSON, and this gives the library's own their class back. */
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import { Action, DurableDeferred, Flow, FlowRuntime, HumanTask, Interpreter } from "../../flow/index.ts"
import { GraphBuildError } from "../../plan/GraphBuildError.ts"
import type { Json } from "../../store/entries.ts"
import * as EngineErrors from "./errors.ts"

export { describe, storeDefect } from "../../flow/storeDefect.ts"

const decodeKnown = Schema.decodeUnknownOption(
  Schema.Union([
    Action.ConcurrentKeylessDispatch,
    Action.InfraInterrupt,
    Action.InfraInterruptRetriesExhausted,
    Action.IrreversibleRetryRequiresIdempotencyKey,
    Action.UncanonicalIdempotencyKey,
    DurableDeferred.TokenInvalid,
    Flow.DeadlineExceeded,
    Flow.ExecutionIdRequired,
    Flow.MaxRoundsExceeded,
    FlowRuntime.ExecutionIdentityConflict,
    FlowRuntime.FlowCycleDetected,
    FlowRuntime.FlowExecutionNotFound,
    HumanTask.HumanTaskFailed,
    Interpreter.InterpreterError,
    GraphBuildError,
    ...Object.values(EngineErrors)
  ])
)

const builtIn: Readonly<Record<string, ErrorConstructor>> = { RangeError, SyntaxError, TypeError }

export const reviveDefect = (stored: Json): unknown => {
  if (!Predicate.isObject(stored) || typeof stored.name !== "string" || typeof stored.message !== "string")
    return stored
  const { name, message, stack, cause, ...fields } = stored
  const error = Option.getOrElse(decodeKnown(stored), () => {
    const made =
      name === "AggregateError"
        ? new AggregateError([], message)
        : new (Object.hasOwn(builtIn, name) ? builtIn[name]! : Error)(message)
    if (made.name !== name) made.name = name
    return Object.defineProperties(made, Object.getOwnPropertyDescriptors(fields))
  })
  if (error instanceof AggregateError && Array.isArray(fields.errors)) error.errors = fields.errors.map(reviveDefect)
  if (typeof stack === "string") error.stack = stack
  if (cause !== undefined)
    Object.defineProperty(error, "cause", { value: reviveDefect(cause as Json), configurable: true })
  return error
}
