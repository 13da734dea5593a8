/** Questions about the shape of a JavaScript value. */

/** Whether a value is an object literal, or an object with no prototype. */
export const isPlainObject = (value: unknown): value is Record<string, unknown> => {
  if (typeof value !== "object" || value === null) return false
  const prototype: unknown = Object.getPrototypeOf(value)
  return (
    prototype === null ||
    (Object.getPrototypeOf(prototype) === null && Object.hasOwn(prototype as object, "constructor"))
  )
}

/** Whether an object says for itself how it is written as JSON. */
export const hasToJson = (value: unknown): value is { toJSON(): unknown } =>
  typeof value === "object" && value !== null && typeof (value as { toJSON?: unknown }).toJSON === "function"

/** A value's class or type, for a message. Never its content, which may be a secret. */
export const kindOf = (value: unknown): string => {
  if (value === null) return "null"
  if (typeof value !== "object") return typeof value
  return isPlainObject(value) ? "object" : value.constructor?.name || "object"
}

const encoder = new TextEncoder()

/** The size of a value written as JSON, in UTF-8. */
export const jsonBytes = (value: unknown): number => encoder.encode(JSON.stringify(value)).length
