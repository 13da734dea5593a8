/** Strings with planned parts. A text is a placeholder like any other, but it may stand for several results. */
import * as DateTime from "effect/DateTime"
import * as Redacted from "effect/Redacted"
import { GraphBuildError } from "./GraphBuildError.ts"
import * as Planned from "./Planned.ts"
import { kindOf } from "./values.ts"

type Printable = string | number | boolean | bigint | Date | DateTime.DateTime

/** What `Node.text` takes between `${` and `}`. */
export type TextPart = Printable | Planned.Of<Printable>

interface TextReference extends Planned.Reference {
  /** Strings, and placeholders that are not texts themselves. */
  readonly parts: ReadonlyArray<unknown>
  /** What the author typed and what was put in, in turn. A text that has come through a payload has none. */
  readonly pieces: ReadonlyArray<unknown> | undefined
}

const referenceOf = (value: unknown) => Planned.reference(value) as Partial<TextReference> | undefined

/** The parts of a text, or `undefined` for any other value. No two strings are next to each other. */
export const partsOfText = (value: unknown): ReadonlyArray<unknown> | undefined => referenceOf(value)?.parts

/** The pieces of a text as it was written: even ones are the author's words, and odd ones are values. */
export const piecesOfText = (value: unknown): ReadonlyArray<unknown> | undefined => referenceOf(value)?.pieces

/** A value as it reads in a text. `subject` names it if it has no such form. */
export const print = (value: unknown, subject: () => string): string => {
  if (["string", "number", "boolean", "bigint"].includes(typeof value)) return String(value)
  if (value instanceof Date && !Number.isNaN(value.getTime())) return value.toISOString()
  if (DateTime.isDateTime(value)) return DateTime.formatIso(value)
  const problem = Redacted.isRedacted(value)
    ? "a secret, and a text is not masked. Give the secret to the action in a field of its own."
    : `${value == null ? value : `of the type ${kindOf(value)}`}. A text takes strings, numbers, booleans and dates: ` +
      "pick a field, or make a string with Node.compute."
  throw new TypeError(`In Node.text, ${subject()} is ${problem}`)
}

const merge = (pieces: ReadonlyArray<unknown>): ReadonlyArray<unknown> => {
  const parts: Array<unknown> = []
  for (const part of pieces.flatMap((piece) => partsOfText(piece) ?? [piece])) {
    if (typeof part === "string" && typeof parts.at(-1) === "string") parts.push(String(parts.pop()) + part)
    else if (part !== "") parts.push(part)
  }
  return parts
}

const makeText = (parts: ReadonlyArray<unknown>, pieces: TextReference["pieces"]): Planned.Planned<string> => {
  const { node, path } = Planned.reference(parts.find(Planned.isPlanned)) ?? { node: "", path: [] }
  const reference: TextReference = { node, path, parts, pieces }
  const refuse = (): never => {
    const message =
      "The body computed on a Node.text, which is not a string until the flow runs. Pass it on as it is, put it in " +
      "another Node.text, or compute on it with Node.compute."
    throw new GraphBuildError({ code: "planned_value_computed", node, path, message })
  }
  const isProbe = (key: PropertyKey) => key === "then" || (typeof key === "symbol" && key !== Symbol.toPrimitive)
  return new Proxy(refuse, {
    get: (_, key) => (key === Planned.TypeId ? reference : isProbe(key) ? undefined : refuse())
  }) as unknown as Planned.Planned<string>
}

/** Joins strings and placeholders. It gives a string once there is no placeholder among them. */
export const joinText = (pieces: ReadonlyArray<unknown>): unknown => {
  const parts = merge(pieces)
  return parts.some(Planned.isPlanned) ? makeText(parts, undefined) : parts.join("")
}

/**
 * A string with planned parts, for wherever a payload or a result takes a string: Node.text`Refund ${order.total}?`.
 * A part is a string, a number, a boolean, a date (written as ISO 8601) or another text.
 */
export const text = (words: TemplateStringsArray, ...values: ReadonlyArray<TextPart>): Planned.Planned<string> => {
  if (!Array.isArray(words) || words.length !== values.length + 1) {
    throw new TypeError("Node.text is a tagged template. Write Node.text`Refund ${total}?`, with no brackets.")
  }
  const pieces: Array<unknown> = [""]
  const addWords = (more: unknown) => pieces.push(String(pieces.pop()) + String(more))
  for (const [at, value] of values.entries()) {
    // JavaScript gives no cooked string for an escape that it does not know, as in C:\users.
    addWords(words[at] ?? words.raw[at])
    const inner = piecesOfText(value) ?? [
      "",
      Planned.isPlanned(value) ? value : print(value, () => `part ${at + 1}`),
      ""
    ]
    addWords(inner[0])
    for (const piece of inner.slice(1)) pieces.push(piece)
  }
  addWords(words.at(-1) ?? words.raw.at(-1))
  return makeText(merge(pieces), pieces)
}
