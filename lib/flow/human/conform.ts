/** Checks a bounded JSON value against a schema of the supported subset, as JSON Schema 2020-12 does. */
import { sortedJson } from "../../plan/digest.ts"
import { isPlainObject } from "../../plan/values.ts"
import { formatFault } from "../input/formats.ts"
import type { Path, Problem } from "./problem.ts"
import { clip } from "./rejections.ts"
import type { Keywords, Subschema, TypeName } from "./validateSchema.ts"

const types: Record<TypeName, { readonly words: string; readonly has: (value: unknown) => boolean }> = {
  string: { words: "text (a string)", has: (value) => typeof value === "string" },
  number: { words: "a number", has: (value) => typeof value === "number" },
  integer: { words: "a whole number (an integer)", has: Number.isInteger },
  boolean: { words: "yes or no (a boolean)", has: (value) => typeof value === "boolean" },
  null: { words: "empty (null)", has: (value) => value === null },
  array: { words: "a list (an array)", has: Array.isArray },
  object: { words: "a set of fields (an object)", has: isPlainObject }
}

/** The sentence that says a value is of none of these types. */
export const mustBe = (...names: ReadonlyArray<TypeName>): string =>
  `Must be ${names.map((name) => types[name].words).join(", or ")}.`

/** The sentence that says a value is none of these choices. */
export const mustBeOneOf = (choices: ReadonlyArray<unknown>): string =>
  clip(`Must be ${choices.length > 1 ? "one of " : ""}${choices.map((choice) => JSON.stringify(choice)).join(", ")}.`)

const counted = (count: number, noun: string) => `${count} ${noun}${count === 1 ? "" : "s"}`

function* numberFaults(value: number, schema: Keywords): Generator<string> {
  const { minimum = -Infinity, maximum = Infinity, exclusiveMinimum = -Infinity, exclusiveMaximum = Infinity } = schema
  if (value < minimum) yield `Must be at least ${minimum}.`
  if (value > maximum) yield `Must be at most ${maximum}.`
  if (value <= exclusiveMinimum) yield `Must be more than ${exclusiveMinimum}.`
  if (value >= exclusiveMaximum) yield `Must be less than ${exclusiveMaximum}.`
}

function* sizeFaults(size: number, noun: string, least = 0, most = Infinity): Generator<string> {
  if (size < least) yield `Must have at least ${counted(least, noun)}.`
  if (size > most) yield `Must have at most ${counted(most, noun)}.`
}

const rangeFaults = (value: unknown, schema: Keywords): Iterable<string> => {
  if (typeof value === "number") return numberFaults(value, schema)
  if (Array.isArray(value)) return sizeFaults(value.length, "item", schema.minItems, schema.maxItems)
  if (typeof value !== "string" || (schema.minLength ?? schema.maxLength) === undefined) return []
  // JSON Schema counts code points.
  return sizeFaults(Array.from(value).length, "character", schema.minLength, schema.maxLength)
}

const fitsType = (value: unknown, { type }: Keywords): boolean =>
  type === undefined || [type].flat().some((name) => types[name].has(value))

/** Every way in which a value does not fit a schema, found only as they are asked for. */
export const conform = (root: unknown, rootSchema: Subschema, checksFormats = true): Iterable<Problem> => {
  // A long list checked against a long enum would otherwise take the product of the two lengths.
  const choiceSets = new Map<Keywords, { readonly texts: Set<string | undefined>; readonly message: string }>()

  const choiceFault = (value: unknown, schema: Keywords, choices: ReadonlyArray<unknown>): string | undefined => {
    const known = choiceSets.get(schema) ?? { texts: new Set(choices.map(sortedJson)), message: mustBeOneOf(choices) }
    choiceSets.set(schema, known)
    return known.texts.has(sortedJson(value)) ? undefined : known.message
  }

  function* fields(value: Record<string, unknown>, schema: Keywords, path: Path): Generator<Problem> {
    const { properties = {}, required = [], additionalProperties = true } = schema
    for (const key of required) {
      if (!Object.hasOwn(value, key)) yield { path: [...path, key], message: "This field is required." }
    }
    for (const [key, member] of Object.entries(value)) {
      const subschema = Object.hasOwn(properties, key) ? (properties[key] as Subschema) : additionalProperties
      yield* check(member, subschema, [...path, key])
    }
  }

  function* alternatives(value: unknown, anyOf: ReadonlyArray<Subschema>, path: Path): Generator<Problem> {
    const missed: Array<{ schema: Subschema; first: Problem; rest: Generator<Problem> }> = []
    for (const schema of anyOf) {
      const rest = check(value, schema, path)
      const first = rest.next()
      if (first.done) return
      missed.push({ schema, first: first.value, rest })
    }
    // When only one alternative is of the value's type, it is the one meant, and its reasons are the useful ones.
    const [meant, ...others] = missed.filter(({ schema }) => typeof schema === "object" && fitsType(value, schema))
    if (meant !== undefined && others.length === 0) {
      yield meant.first
      yield* meant.rest
    } else {
      yield { path, message: "Does not fit any of the accepted forms." }
    }
  }

  function* check(value: unknown, schema: Subschema, path: Path): Generator<Problem> {
    if (schema === false)
      yield { path, message: path.length > 0 ? "This is not allowed here." : "No answer is allowed." }
    if (typeof schema === "boolean" || (value === null && schema.nullable)) return
    if (!fitsType(value, schema)) return yield { path, message: mustBe(...[schema.type ?? []].flat()) }
    if (Object.hasOwn(schema, "const") && sortedJson(value) !== sortedJson(schema.const)) {
      yield { path, message: mustBeOneOf([schema.const]) }
    }
    const notAChoice = schema.enum && choiceFault(value, schema, schema.enum)
    if (notAChoice !== undefined) yield { path, message: notAChoice }
    for (const message of rangeFaults(value, schema)) yield { path, message }
    const malformed = checksFormats && typeof value === "string" ? formatFault(schema.format, value) : undefined
    if (malformed !== undefined) yield { path, message: malformed }
    if (Array.isArray(value) && schema.items !== undefined) {
      for (const [index, item] of value.entries()) yield* check(item, schema.items, [...path, index])
    }
    if (isPlainObject(value)) yield* fields(value, schema, path)
    if (schema.anyOf) yield* alternatives(value, schema.anyOf, path)
  }

  return check(root, rootSchema, [])
}
