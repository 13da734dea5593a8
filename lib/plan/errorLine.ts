/** One readable line about any error, from its JSON form. */
import * as Predicate from "effect/Predicate"

export const oneLine = (text: string): string =>
  text
    .split(/[\r\n]+/)
    .map((line) => line.trim())
    .filter(Boolean)
    .join(" ")

const textOf = (value: unknown) => (typeof value === "string" && value.trim() !== "" ? value : undefined)

const shown = (value: unknown) => textOf(value) ?? JSON.stringify(value)

/** An error with no message is told by its name and its fields, as in `Declined (reason: Over the limit)`. */
const nameAndFields = ({ _tag, stack, ...others }: { readonly [field: PropertyKey]: unknown }) => {
  // Only an Error has a stack. On anything else, `name` is a field like the others.
  const name = textOf(_tag) ?? (stack === undefined ? undefined : textOf(others.name))
  const fields = Object.entries(others)
    .filter(([key, value]) => value !== "" && value !== undefined && !(key === "name" && value === name))
    .map(([key, value]) => `${key}: ${shown(value)}`)
    .join(", ")
  return name && fields ? `${name} (${fields})` : (name ?? fields)
}

export const errorLineOf = (stored: unknown): string => {
  const told = Predicate.isObject(stored) ? (textOf(stored.message) ?? nameAndFields(stored)) : (stored ?? "")
  return oneLine(typeof told === "string" ? told : JSON.stringify(told)) || "It failed, with no message"
}
