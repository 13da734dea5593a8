/** A plan passes on values that its author never built, and some have parts that a field of any JSON refuses. */
import * as DateTime from "effect/DateTime"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import type * as SchemaAST from "effect/SchemaAST"
import { isPlainObject } from "../plan/values.ts"
import { failureSchemaOf } from "./builtInErrors.ts"

const deepest = 16

/** As `JSON.stringify` does, it leaves `undefined` out of an object, and makes it `null` in an array. */
const convertParts = (
  whole: unknown,
  convert: (part: unknown) => unknown,
  enclosing: ReadonlyArray<unknown> = []
): unknown => {
  const value = convert(whole)
  const isContainer = Array.isArray(value) || isPlainObject(value)
  if (!isContainer || enclosing.length === deepest || enclosing.includes(whole)) return value
  const [before, inside] = [Object.entries(value), [...enclosing, whole]]
  const after = before.map(([key, part]) => [key, convertParts(part, convert, inside)] as const)
  if (after.every(([, part], at) => part !== undefined && Object.is(part, before[at]![1]))) return value
  return Array.isArray(value)
    ? after.map(([, part]) => part ?? null)
    : Object.fromEntries(after.filter(([, part]) => part !== undefined))
}

const builtInErrorAsJson = (value: unknown): unknown => {
  const schema = value instanceof Error ? failureSchemaOf(Schema.Never, value) : Schema.Never
  return schema === Schema.Never ? value : Schema.encodeUnknownSync(schema as Schema.Codec<unknown>)(value)
}

/** A secret stays as it is, and so is refused: as JSON it would be either lost or unmasked. */
const typedValueAsJson = (value: unknown): unknown => {
  if (value instanceof Date) return value.toJSON()
  if (DateTime.isDateTime(value)) return DateTime.formatIso(value)
  if (typeof value === "bigint" || value instanceof URL) return String(value)
  if (value instanceof Error) return builtInErrorAsJson(value)
  return Predicate.isObject(value) && Schema.isSchema(value.constructor) ? { ...value } : value
}

const isJson = (ast: SchemaAST.AST): boolean =>
  ast === Schema.Json.ast || (ast._tag === "Union" && ast.types.some(isJson))

/**
 * A copy of a value without `undefined`, and with each built-in error as JSON. In a field that `schema` declares as
 * `Schema.Json`, such as a question's `context`, so are dates and classes. If nothing changes, it gives the value itself.
 */
export const asPlainJson = ({ ast }: Schema.Constraint, value: unknown): unknown => {
  const plain = convertParts(value, builtInErrorAsJson)
  if (ast._tag !== "Objects" || !isPlainObject(plain)) return plain
  const changed = ast.propertySignatures
    .filter(({ type }) => isJson(type))
    .map(({ name }) => [name, convertParts(plain[name as string], typedValueAsJson)] as const)
    .filter(([name, part]) => !Object.is(part, plain[name as string]))
  return changed.length > 0 ? { ...plain, ...Object.fromEntries(changed) } : plain
}
