/** A schema as lines that a person can read. */
import type { Json, Shape } from "../form/shape.ts"

export interface OutlineLine {
  readonly depth: number
  readonly name: string
  readonly type: string
  readonly note: string | undefined
}

/** A schema may be recursive. */
const deepest = 3

const tagOf = (shape: Shape) => {
  const tag = shape.kind === "object" ? shape.properties.find(({ name }) => name === "_tag")?.shape() : undefined
  return tag?.kind === "constant" && typeof tag.value === "string" ? tag.value : undefined
}

const kindOf = (shape: Shape): string => {
  switch (shape.kind) {
    case "text":
      return shape.format === "secret" || shape.format === "date" ? shape.format : "text"
    case "number":
      return shape.integer ? "whole number" : "number"
    case "choice":
      return shape.options.map((option) => JSON.stringify(option)).join(" | ")
    case "constant":
      return JSON.stringify(shape.value)
    case "object":
      return tagOf(shape) ?? "object"
    case "list":
      return "list"
    case "union":
      return "one of"
    case "json":
      return "any JSON"
  }
}

const partsOf = (shape: Shape, depth: number): Array<OutlineLine> => {
  if (depth > deepest) return []
  if (shape.kind === "list") return linesOf("each", shape.item(0), depth)
  if (shape.kind === "union") return shape.variants.flatMap((variant) => linesOf("", variant, depth))
  if (shape.kind !== "object") return []
  return shape.properties
    .filter(({ name }) => name !== "_tag" || tagOf(shape) === undefined)
    .flatMap((field) => linesOf(field.required ? field.name : `${field.name}?`, field.shape(), depth))
}

const linesOf = (name: string, shape: Shape, depth: number): Array<OutlineLine> => [
  { depth, name, type: kindOf(shape) + (shape.nullable ? " or null" : ""), note: shape.description },
  ...partsOf(shape, depth + 1)
]

export const outline = (shape: Shape): ReadonlyArray<OutlineLine> =>
  shape.kind === "object" && tagOf(shape) === undefined ? partsOf(shape, 0) : linesOf("", shape, 0)

/** A payload made of the schema's examples, if every required field has one. */
export const examplePayload = (shape: Shape): Json | undefined => {
  if (shape.example !== undefined || shape.kind !== "object") return shape.example
  const fields = shape.properties.map(({ name, required, shape: field }) => {
    const { example, default: usual } = field()
    return { name, required, value: example ?? usual }
  })
  if (fields.some(({ required, value }) => required && value === undefined)) return undefined
  const entries = fields.flatMap(({ name, value }) => (value === undefined ? [] : [[name, value] as const]))
  return entries.length > 0 ? Object.fromEntries(entries) : undefined
}
