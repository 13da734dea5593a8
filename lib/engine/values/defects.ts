/** Defects have no schema. This stores any of them as bounded JSON, and gives the library's own their class back. */
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import { Action, DurableDeferred, Flow, FlowRuntime, HumanTask, Interpreter } from "../../flow/index.ts"
import { GraphBuildError } from "../../plan/GraphBuildError.ts"
import type { Json } from "../../store/entries.ts"
import * as EngineErrors from "./errors.ts"

const bounds = { depth: 16, values: 2_000, characters: 16_384 }

const clip = (text: string) => (text.length > bounds.characters ? `${text.slice(0, bounds.characters)}…` : text)

const fieldsOf = (value: object): Array<[string, unknown]> => {
  if (!(value instanceof Error)) return Object.entries(value)
  const { name, message, stack, cause } = value
  return Object.entries({ ...Object.fromEntries(Object.entries(value)), name, message, stack, cause })
}

export const storeDefect = (defect: unknown): Json => {
  let values = 0
  const visit = (value: unknown, depth: number): Json => {
    if (value === null || value === undefined) return null
    if (typeof value === "boolean" || (typeof value === "number" && Number.isFinite(value))) return value
    if (typeof value === "function") return "[function]"
    if (typeof value !== "object") return clip(String(value as string))
    if (Redacted.isRedacted(value)) return "<redacted>"
    if (value instanceof Date) return value.toJSON()
    if (depth === bounds.depth || ArrayBuffer.isView(value)) return "…"
    const fits = () => ++values <= bounds.values
    if (Array.isArray(value)) return value.filter(fits).map((item) => visit(item, depth + 1))
    // An error often holds a whole client or request, with its credentials. Only plain data is kept from inside one.
    const isPlain = [Object.prototype, null].includes(Object.getPrototypeOf(value))
    if (!isPlain && !(value instanceof Error) && depth > 0) return `[${value.constructor.name}]`
    const fields = fieldsOf(value).filter(([key, field]) => field !== undefined && !key.startsWith("~") && fits())
    return Object.fromEntries(fields.map(([key, field]) => [clip(key), visit(field, depth + 1)]))
  }
  try {
    const stored = visit(defect, 0)
    return JSON.stringify(stored).length <= 1024 * 1024 ? stored : { name: "Error", message: describe(stored) }
  } catch {
    return { name: "Error", message: "A defect that could not be read" }
  }
}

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
    const made = new (Object.hasOwn(builtIn, name) ? builtIn[name]! : Error)(message)
    if (made.name !== name) made.name = name
    return Object.defineProperties(made, Object.getOwnPropertyDescriptors(fields))
  })
  if (typeof stack === "string") error.stack = stack
  if (cause !== undefined)
    Object.defineProperty(error, "cause", { value: reviveDefect(cause as Json), configurable: true })
  return error
}

/** One line for an operator, about a stored failure or defect. */
export const describe = (stored: unknown): string => {
  const { message, _tag } = Predicate.isObject(stored) ? stored : { message: stored, _tag: undefined }
  const text = [message, _tag].find((part) => typeof part === "string" && part !== "") as string | undefined
  return (text ?? "It failed, with no message").slice(0, 1_000)
}
