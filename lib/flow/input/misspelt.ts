/**
 * Finds an optional field whose name is misspelt, which a schema would drop without a word. A program may pass a wider
 * object than the schema asks for, so an unknown field counts only if it is nearly the name of one that is left out.
 */
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type * as SchemaAST from "effect/SchemaAST"
import * as SchemaIssue from "effect/SchemaIssue"
import { isPlainObject } from "../../plan/values.ts"
import { construct } from "../codec.ts"
import { readsLeniently } from "./lenient.ts"

const fold = (name: string) => name.toLowerCase().replaceAll(/[-_ ]/g, "")

const undoubled = (name: string) => name.replaceAll(/([a-z])\1+/g, "$1")

/**
 * Whether two names differ only in case and separators, in doubled letters, or by two letters that are swapped. Any other
 * change of a letter too often makes the name of another field, as with `data` and `date`, or `country` and `county`.
 */
const isNearly = (given: string, known: string): boolean => {
  const [a, b] = [fold(given), fold(known)]
  // Short names have more such neighbours: `form` and `from`, or `to` and `too`.
  if (a === b || b.length < 5) return a === b
  if (a.length !== b.length) return undoubled(a) === undoubled(b) && a !== `${b}s` && b !== `${a}s`
  let at = 0
  while (a[at] === b[at]) at++
  return /^[a-z]{2}/.test(a.slice(at)) && a.charAt(at + 1) + a.charAt(at) + a.slice(at + 2) === b.slice(at)
}

const within = (key: string | number, issue: SchemaIssue.Issue | undefined) =>
  issue && new SchemaIssue.Pointer([key], issue)

const inFields = (ast: SchemaAST.Objects, value: Record<string, unknown>): SchemaIssue.Issue | undefined => {
  for (const key of Object.keys(value)) {
    const type = (ast.propertySignatures.find(({ name }) => name === key) ?? ast.indexSignatures[0])?.type
    const meant = type
      ? undefined
      : ast.propertySignatures.find(({ name }) => !Object.hasOwn(value, name) && isNearly(key, String(name)))
    const issue = meant
      ? new SchemaIssue.InvalidValue({ message: `Unknown field. Did you mean "${String(meant.name)}"?` })
      : type && search(type, value[key])
    if (issue) return within(key, issue)
  }
  return undefined
}

const search = (ast: SchemaAST.AST, value: unknown): SchemaIssue.Issue | undefined => {
  if (typeof value !== "object" || value === null) return undefined
  if (ast._tag === "Suspend") return search(ast.thunk(), value)
  if (ast._tag === "Objects") return isPlainObject(value) ? inFields(ast, value) : undefined
  if (ast._tag === "Union") {
    const shaped = ast.types.filter((type) => ["Objects", "Arrays", "Suspend", "Union"].includes(type._tag))
    // A field of one member may be nearly that of another, so it must be a slip in each member that the value fits.
    const fitting = shaped.length > 1 ? shaped.filter((type) => Schema.is(Schema.make(type))(value)) : shaped
    const issues = fitting.map((type) => search(type, value))
    return issues.includes(undefined) ? undefined : issues[0]
  }
  if (ast._tag !== "Arrays" || !Array.isArray(value)) return undefined
  for (const [index, item] of value.entries()) {
    const type = ast.elements[index] ?? ast.rest[0]
    const issue = type && search(type, item)
    if (issue) return within(index, issue)
  }
  return undefined
}

export const findMisspelt = (ast: SchemaAST.AST, value: unknown): Schema.SchemaError | undefined => {
  const issue = search(ast, value)
  return issue && new Schema.SchemaError(issue)
}

/** `construct`, for the payload with which a program starts a run. */
export const constructGiven = (schema: Schema.Top, input: unknown): Effect.Effect<unknown, Schema.SchemaError> =>
  Effect.flatMapEager(construct(schema, input), (payload) => {
    const misspelt = readsLeniently() ? undefined : findMisspelt(schema.ast, input)
    return misspelt ? Effect.fail(misspelt) : Effect.succeed(payload)
  })
