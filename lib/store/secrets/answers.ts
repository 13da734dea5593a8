/** Finds the fields of an answer that its question's JSON Schema gives `format: "password"`. */
import * as Predicate from "effect/Predicate"
import type { Json } from "../entries.ts"
import { hidePasswords, type Passwords, redacted, textsIn } from "./passwords.ts"

type Keywords = { readonly [keyword: string]: Json | undefined }

/** How a schema that asks for a password reads when it is stored. */
export const passwordKeyword = '"format":"password"'

const asksForPassword = (schema: Json | undefined) => JSON.stringify(schema ?? null).includes(passwordKeyword)

const fieldsOf = (value: Json | undefined): Keywords => (Predicate.isObject(value) ? (value as Keywords) : {})

const partOf = (value: Json | undefined, key: string) =>
  Object.hasOwn(fieldsOf(value), key) ? fieldsOf(value)[key] : undefined

const typeOf = (value: Json) => (Array.isArray(value) ? "array" : typeof value)

/** Whether the type of a value, or a tag in it, shows that this is not the alternative which it was given for. */
const isRuledOut = (alternative: Json, value: Json): boolean => {
  const { type, properties, const: only } = fieldsOf(alternative)
  if (only !== undefined) return typeof only !== "object" && only !== value
  const types = [type ?? typeOf(value)].flat().map((name) => (name === "integer" ? "number" : name))
  if (!types.includes(typeOf(value))) return true
  return Object.entries(fieldsOf(value)).some(([key, part]) => {
    const tag = fieldsOf(partOf(properties, key)).const
    return typeof tag === "string" && tag !== part
  })
}

/** An answer from a program need not fit. Where it does not, all that may be the password is taken for one. */
const replace = (schema: Json | undefined, value: Json, hide: (password: Json) => Json): Json => {
  if (value === null || !asksForPassword(schema)) return value
  const { format, anyOf, items, properties, additionalProperties } = fieldsOf(schema)
  if (format === "password") return hide(value)

  const alternatives = Array.isArray(anyOf) ? (anyOf as ReadonlyArray<Json>) : []
  const possible = alternatives.filter((alternative) => !isRuledOut(alternative, value))
  const rest = (possible.length > 0 ? possible : alternatives).reduce<Json>(
    (left, each) => replace(each, left, hide),
    value
  )
  if (![items, properties, additionalProperties].some(asksForPassword)) return rest
  if (Array.isArray(rest) && items !== undefined) return rest.map((item: Json) => replace(items, item, hide))
  if (typeOf(rest) !== "object") return fieldsOf(schema).type && !isRuledOut(schema!, value) ? rest : hide(rest)

  const lacksPassword = Object.entries(fieldsOf(properties)).some(
    ([key, field]) => partOf(rest, key) === undefined && asksForPassword(field)
  )
  const mayBeMisspelt = lacksPassword && typeof additionalProperties !== "object" && alternatives.length === 0
  const parts = Object.entries(rest as object).map(([key, part]: [string, Json]) => {
    const field = partOf(properties, key)
    return [
      key,
      field === undefined && mayBeMisspelt ? hide(part) : replace(field ?? additionalProperties, part, hide)
    ] as const
  })
  return Object.fromEntries(parts)
}

export const passwordsOfAnswer = (schema: Json | undefined, answer: Json): Passwords => {
  const found: Array<Json> = []
  replace(schema, answer, (password) => (found.push(password), password))
  return [...new Set(textsIn(found))]
}

/** The answer as others may see it. */
export const maskAnswer = (schema: Json | undefined, answer: Json, earlier: Passwords = []): Json =>
  hidePasswords(
    replace(schema, answer, () => redacted),
    [...passwordsOfAnswer(schema, answer), ...earlier]
  )
