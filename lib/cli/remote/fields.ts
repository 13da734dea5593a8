/** A payload's fields as people type them, read by the flow's JSON Schema. */
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"
import { type FlowSummary, type Json, parseExactJson } from "../../api/client.ts"
import { misuse } from "./exit.ts"
import { parseGiven } from "./input.ts"

interface Shape {
  readonly type?: string
  readonly enum?: ReadonlyArray<Json>
  readonly anyOf?: ReadonlyArray<Shape>
  readonly oneOf?: ReadonlyArray<Shape>
  readonly $ref?: string
  readonly $defs?: Readonly<Record<string, Shape>>
  readonly properties?: Readonly<Record<string, Shape>>
  readonly required?: ReadonlyArray<string>
}

const formsOf = (field: Shape, root: Shape): ReadonlyArray<Shape> => {
  const reached = new Set([field])
  for (const { $ref, anyOf, oneOf } of reached) {
    const named = $ref === undefined ? [] : [root.$defs?.[$ref.replace("#/$defs/", "")] ?? {}]
    for (const form of anyOf ?? oneOf ?? named) reached.add(form)
  }
  return [...reached].filter((form) => !(form.$ref ?? form.anyOf ?? form.oneOf) && form.type !== "null")
}

/** Such as `orderId, note?`. */
export const fieldNames = ({ payloadSchema }: FlowSummary): string => {
  const { properties = {}, required = [] } = payloadSchema as Shape
  return Object.keys(properties)
    .map((name) => (required.includes(name) ? name : `${name}?`))
    .join(", ")
}

/** A field of text takes `007` and `true` as they are. Any other takes JSON, or text if it can hold that too. */
const valueOf = (name: string, text: string, forms: ReadonlyArray<Shape>): Json => {
  if (forms.length > 0 && forms.every(({ type }) => type === "string")) return text
  const takesText = forms.some((form) => (form.type ?? "string") === "string" && (form.enum?.includes(text) ?? true))
  const parsed = parseExactJson(text)
  // Text that opens as JSON does is more likely JSON with a slip in it.
  const isText = Result.isFailure(parsed) && parsed.failure.code === "malformed_json" && !/^\s*["[{]/.test(text)
  if (takesText && isText) return text
  const kinds = [...new Set(forms.flatMap(({ type }) => (type === undefined || type === "string" ? [] : [type])))]
  return parseGiven({ source: `--set ${name}`, text }, kinds.length > 0 ? ` Its type is ${kinds.join(" or ")}.` : "")
}

/** The payload with each `FIELD=VALUE` set. */
export const withFields = (payload: Json, settings: ReadonlyArray<string>, flow: FlowSummary): Json => {
  if (!Predicate.isObject(payload)) throw misuse("--set needs a payload that is a JSON object.")
  const root = flow.payloadSchema as Shape
  const fields = new Map<string, Json>()
  for (const setting of settings) {
    const [, name, text] = /^([^=]+)=(.*)$/s.exec(setting) ?? []
    if (name === undefined || text === undefined) throw misuse("--set takes FIELD=VALUE, such as --set amount=40.")
    if (!Object.hasOwn(root.properties ?? {}, name)) {
      throw misuse(`The payload of ${flow.name} has no field "${name}". It has: ${fieldNames(flow) || "none"}.`)
    }
    if (fields.has(name)) throw misuse(`--set ${name} was given twice.`)
    fields.set(name, valueOf(name, text, formsOf(root.properties![name]!, root)))
  }
  return { ...(payload as Record<string, Json>), ...Object.fromEntries(fields) }
}
