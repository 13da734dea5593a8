/**
 * Masks the passwords in a question's options and schema. People answer with what they were shown, so each text gets a
 * mask of its own, and an answer's masks are turned back before the flow gets it.
 */
import * as Predicate from "effect/Predicate"
import * as Struct from "effect/Struct"
import { sortedJson } from "../../plan/digest.ts"
import type { Json, Question } from "../entries.ts"
import { masksFor, type Passwords, textsAndKeysIn } from "./passwords.ts"

export type Choices = Pick<Question, "options" | "schema">

type Masks = ReadonlyMap<string, string>
type Fields = Readonly<Record<string, Json>>

const isFields = (value: Json | undefined): value is Fields => Predicate.isObject(value)

const listOf = (value: Json | undefined): ReadonlyArray<Json> => (Array.isArray(value) ? value : [])

const masksOf = ({ options, schema }: Choices, passwords: Passwords) =>
  masksFor(textsAndKeysIn([options, schema]), passwords)

const maskFields = (fields: Fields, masks: Masks, maskPart: (part: Json, masks: Masks) => Json): Json =>
  Object.fromEntries(Object.entries(fields).map(([key, part]) => [masks.get(key) ?? key, maskPart(part, masks)]))

const maskValue = (value: Json, masks: Masks): Json => {
  if (typeof value === "string" || typeof value === "number") return masks.get(String(value)) ?? value
  if (Array.isArray(value)) return value.map((item: Json) => maskValue(item, masks))
  return isFields(value) ? maskFields(value, masks, maskValue) : value
}

const holdsPassword = (value: Json, masks: Masks) => textsAndKeysIn(value).some((text) => masks.has(text))

const valuesOf = (schema: Fields) => [...listOf(schema.enum), ...(schema.const === undefined ? [] : [schema.const])]

/** Gives nothing for a keyword that is left out, such as a default that would put a mask into the form. */
const maskKeyword = (keyword: string, value: Json, masks: Masks): Json | undefined => {
  // These are JSON Schema's own words, even if somebody's password is "password".
  if (keyword === "type" || keyword === "format") return value
  if (keyword === "properties" && isFields(value)) return maskFields(value, masks, maskSchema)
  if (keyword === "items" || keyword === "additionalProperties") return maskSchema(value, masks)
  if (keyword === "anyOf") return listOf(value).map((each) => maskSchema(each, masks))
  if (["enum", "const", "required", "title", "description"].includes(keyword)) return maskValue(value, masks)
  return holdsPassword(value, masks) ? undefined : value
}

const maskSchema = (schema: Json, masks: Masks): Json => {
  if (!isFields(schema)) return schema
  // A mask need not have the type, the length or the format of what it stands for.
  const kept = holdsPassword(valuesOf(schema), masks)
    ? Struct.pick(schema, ["enum", "const", "nullable", "title", "description"])
    : schema
  return Object.fromEntries(
    Object.entries(kept).flatMap(([keyword, value]) => {
      const masked = maskKeyword(keyword, value, masks)
      return masked === undefined ? [] : [[keyword, masked]]
    })
  )
}

export const maskChoices = (choices: Choices, passwords: Passwords): Choices => {
  const { options, schema } = choices
  const masks = masksOf(choices, passwords)
  return {
    ...(options && { options: options.map((option) => masks.get(option) ?? option) }),
    ...(schema !== undefined && { schema: maskSchema(schema, masks) })
  }
}

/** Only a choice or a field's name is turned back. A mask that is typed as free text must not fetch the password. */
const unmask = (schema: Json | undefined, answer: Json, masks: Masks): Json => {
  if (!isFields(schema)) return answer
  const chosen = valuesOf(schema).find((value) => sortedJson(maskValue(value, masks)) === sortedJson(answer))
  if (chosen !== undefined) return chosen
  const value = listOf(schema.anyOf).reduce<Json>((left, each) => unmask(each, left, masks), answer)
  if (Array.isArray(value)) return value.map((item: Json) => unmask(schema.items, item, masks))
  if (!isFields(value)) return value

  const properties = new Map(Object.entries(isFields(schema.properties) ? schema.properties : {}))
  const names = [...properties.keys(), ...listOf(schema.required).filter(Predicate.isString)]
  return Object.fromEntries(
    Object.entries(value).map(([key, part]) => {
      const name = names.find((each) => masks.get(each) === key) ?? key
      return [name, unmask(properties.get(name) ?? schema.additionalProperties, part, masks)]
    })
  )
}

/** What an answer to the masked question means. */
export const unmaskAnswer = (choices: Choices, answer: Json, passwords: Passwords): Json =>
  unmask(choices.options ? { enum: choices.options } : choices.schema, answer, masksOf(choices, passwords))
