/** Decides which control a JSON Schema gets. It looks one level down at a time, so schemas may be recursive. */
import { type Json, maskedValue } from "../../lib/api/client.ts"
import { formatExample } from "../../lib/flow/input/formats.ts"

export type { Json }
export type JsonObject = { readonly [key: string]: Json }

export const isList = (value: Json | undefined): value is ReadonlyArray<Json> => Array.isArray(value)
export const isObject = (value: Json | undefined): value is JsonObject =>
  typeof value === "object" && value !== null && !isList(value)

interface Property {
  readonly name: string
  readonly required: boolean
  readonly shape: () => Shape
}

type Control =
  | { readonly kind: "text"; readonly format: "line" | "multiline" | "secret" | "date" }
  | { readonly kind: "number"; readonly integer: boolean }
  | { readonly kind: "choice"; readonly options: ReadonlyArray<Json> }
  | { readonly kind: "constant"; readonly value: Json }
  | {
      readonly kind: "object"
      readonly properties: ReadonlyArray<Property>
      /** The shape of entries that a person names, if the form should offer them. */
      readonly extra: (() => Shape) | undefined
    }
  | {
      readonly kind: "list"
      readonly item: (index: number) => Shape
      readonly min: number
      readonly max: number
      /** Items before this position have shapes of their own, so none may shift into their place. */
      readonly fixed: number
    }
  | { readonly kind: "union"; readonly variants: ReadonlyArray<Shape> }
  | { readonly kind: "json" }

export type Shape = Control & {
  readonly title?: string | undefined
  readonly description?: string | undefined
  readonly default?: Json | undefined
  readonly example?: Json | undefined
  readonly nullable?: boolean
  /** The bounds and format of a typed value, as a schema of their own. */
  readonly bounds?: JsonObject
}

export const anyJson: Shape = { kind: "json" }

/** Whether the value stands for a secret that the server holds. In a plain text field the mask is only text. */
export const isMask = (shape: Shape, value: Json) =>
  value === maskedValue && shape.kind !== "json" && (shape.kind !== "text" || shape.format === "secret")

const text = (value: Json | undefined) => (typeof value === "string" ? value : undefined)

export const hasCheckedFormat = ({ bounds }: Shape) => formatExample(text(bounds?.format)) !== undefined

const number = (value: Json | undefined, otherwise: number) => (typeof value === "number" ? value : otherwise)
const list = (value: Json | undefined) => (isList(value) ? value : [])
const object = (value: Json | undefined): JsonObject => (isObject(value) ? value : {})

const lookUp = (pointer: string, root: Json) =>
  pointer
    .split("/")
    .slice(1)
    .map((part) => decodeURIComponent(part).replaceAll("~1", "/").replaceAll("~0", "~"))
    .reduce<Json | undefined>((at, part) => object(at)[part], root)

const merge = (outer: JsonObject, inner: JsonObject): JsonObject => ({
  ...outer,
  ...inner,
  ...(outer.properties && inner.properties
    ? { properties: { ...object(outer.properties), ...object(inner.properties) } }
    : {}),
  required: [...list(outer.required), ...list(inner.required)]
})

const textFormat = ({ writeOnly, format, maxLength }: JsonObject) => {
  if (writeOnly === true || format === "password") return "secret"
  if (format === "date") return "date"
  return format === "multiline" || format === "textarea" || number(maxLength, 0) > 200 ? "multiline" : "line"
}

const boundKeywords = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minLength", "maxLength", "format"]

const boundsOf = (schema: JsonObject): JsonObject =>
  Object.fromEntries(Object.entries(schema).filter(([keyword]) => boundKeywords.includes(keyword)))

/** Effect writes a number as "a number, or one of these three strings". The form offers only the number. */
const isNonFinite = (schema: Json) => {
  const options = list(object(schema).enum)
  return options.length > 0 && options.every((name) => name === "NaN" || name === "Infinity" || name === "-Infinity")
}

const unionOf = (all: ReadonlyArray<Shape>): Shape => {
  const variants = all.filter((shape) => !(shape.kind === "constant" && shape.value === null))
  if (variants.length === 0) return { kind: "constant", value: null }
  const nullable = variants.length < all.length || variants.some((shape) => shape.nullable)
  if (variants.length === 1) return { ...variants[0]!, nullable }
  if (variants.every((shape) => shape.kind === "constant" || shape.kind === "choice")) {
    const options = variants.flatMap((shape) => (shape.kind === "constant" ? [shape.value] : shape.options))
    return { kind: "choice", options, nullable }
  }
  return { kind: "union", variants: variants.map((shape) => ({ ...shape, nullable: false })), nullable }
}

const objectOf = (schema: JsonObject, root: Json): Control => {
  const required = list(schema.required)
  const { additionalProperties: extra = true } = schema
  const declared = new Map(Object.entries(object(schema.properties)))
  for (const name of required) if (typeof name === "string" && !declared.has(name)) declared.set(name, extra)
  const properties = [...declared]
    .filter(([, property]) => property !== false)
    .map(([name, property]) => ({ name, required: required.includes(name), shape: () => shapeOf(property, root) }))
  const offered = isObject(extra) || (extra === true && Object.keys(object(schema.properties)).length === 0)
  return { kind: "object", properties, extra: offered ? () => shapeOf(extra, root) : undefined }
}

const controlOf = (schema: JsonObject, root: Json, depth: number): Shape => {
  const within = (inner: JsonObject) => shapeOf(inner, root, depth + 1)
  const { $ref, anyOf, oneOf, title: _title, description: _description, default: _default, ...rest } = schema
  if (typeof $ref === "string") return within(merge(rest, object(lookUp($ref, root))))
  if (schema.const !== undefined) return { kind: "constant", value: schema.const }
  if (isList(schema.enum)) return unionOf(schema.enum.map((value) => ({ kind: "constant", value })))
  const variants = list(anyOf ?? oneOf)
  if (variants.length > 0) {
    const numeric = variants.some((variant) => object(variant).type === "number")
    const offered = variants.filter((variant) => variant !== false && !(numeric && isNonFinite(variant)))
    return unionOf(offered.map((variant) => within(merge(rest, object(variant)))))
  }
  if (isList(schema.type)) return unionOf(schema.type.map((type) => within({ ...rest, type })))
  switch (schema.type ?? (schema.properties ? "object" : undefined)) {
    case "string":
      return { kind: "text", format: textFormat(schema), bounds: boundsOf(schema) }
    case "number":
    case "integer":
      return { kind: "number", integer: schema.type === "integer", bounds: boundsOf(schema) }
    case "boolean":
      return { kind: "choice", options: [true, false] }
    case "null":
      return { kind: "constant", value: null }
    case "object":
      return objectOf(schema, root)
    case "array":
      return {
        kind: "list",
        item: (index) => shapeOf(list(schema.prefixItems)[index] ?? schema.items ?? true, root),
        min: number(schema.minItems, 0),
        max: number(schema.maxItems, Infinity),
        fixed: list(schema.prefixItems).length
      }
    default:
      return anyJson
  }
}

/** Deeper than any real chain of `$ref` and `anyOf`, so only a cycle of them reaches it. */
const maxIndirections = 8

export const shapeOf = (schema: Json, root: Json = schema, depth = 0): Shape => {
  if (!isObject(schema) || depth > maxIndirections) return anyJson
  const control = controlOf(schema, root, depth)
  return {
    ...control,
    title: text(schema.title) ?? control.title,
    description: text(schema.description) ?? control.description,
    default: schema.default === undefined ? control.default : schema.default,
    example: list(schema.examples)[0] ?? control.example ?? formatExample(text(schema.format)),
    nullable: schema.nullable === true || control.nullable === true
  }
}

/** A flow's payload is always a struct. Effect writes one without fields as "anything but null". */
export const payloadShapeOf = (schema: Json): Shape =>
  object(object(schema).not).type === "null" ? { kind: "object", properties: [], extra: undefined } : shapeOf(schema)
