/** What is thrown has no schema. This turns any of it into bounded JSON that holds no secret. */
import * as Predicate from "effect/Predicate"
import * as Redacted from "effect/Redacted"
import type * as Schema from "effect/Schema"

const bounds = { depth: 16, values: 2_000, characters: 16_384, errors: 20 }

const clip = (text: string) => (text.length > bounds.characters ? `${text.slice(0, bounds.characters)}…` : text)

const fieldsOf = (value: object): Array<[string, unknown]> => {
  if (!(value instanceof Error)) return Object.entries(value)
  const { name, message, stack, cause } = value
  // A refused connection is one of these, with no message and an error for each address that was tried.
  const members = value instanceof AggregateError &&
    Array.isArray(value.errors) && { errors: value.errors.slice(0, bounds.errors) }
  return Object.entries({ ...Object.fromEntries(Object.entries(value)), name, message, stack, cause, ...members })
}

export const storeDefect = (defect: unknown): Schema.Json => {
  let values = 0
  const visit = (value: unknown, depth: number): Schema.Json => {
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

/** One line for an operator, about a stored failure or defect. */
export const describe = (stored: unknown): string => {
  const { message, _tag } = Predicate.isObject(stored) ? stored : { message: stored, _tag: undefined }
  const text = [message, _tag].find((part) => typeof part === "string" && part !== "") as string | undefined
  return (text ?? "It failed, with no message").slice(0, 1_000)
}
