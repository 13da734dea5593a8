/** What a person has entered so far. It keeps their text, so nothing is converted until it is read. */
import { anyJson, isList, isMask, isObject, type Json, type Shape } from "./shape.ts"
import { readDraft } from "./read.ts"

export interface Entry {
  readonly name: string
  readonly draft: Draft
}

/** `undefined` is a field that is left out. */
export type Draft =
  | undefined
  | { readonly kind: "typed"; readonly text: string }
  | { readonly kind: "picked"; readonly value: Json }
  /** JSON text, for a field of any shape and for a value that its field's control cannot hold. */
  | { readonly kind: "json"; readonly text: string }
  /** `fields` follows the order of the shape's properties. */
  | { readonly kind: "object"; readonly fields: ReadonlyArray<Draft>; readonly extra: ReadonlyArray<Entry> }
  | { readonly kind: "list"; readonly items: ReadonlyArray<Draft> }
  | { readonly kind: "variant"; readonly index: number; readonly draft: Draft }

export const sameJson = (a: Json, b: Json) => JSON.stringify(a) === JSON.stringify(b)

/** Bounds what is filled in unasked, for schemas that require themselves or very many items. */
const maxBlankDepth = 8
const maxBlankItems = 10

/** A field that is present, with nothing entered. */
export const blankDraft = (shape: Shape, depth = 0): Draft => {
  if (depth > maxBlankDepth) return undefined
  switch (shape.kind) {
    case "text":
      return { kind: "typed", text: "" }
    case "constant":
      return { kind: "picked", value: shape.value }
    case "object": {
      const fields = shape.properties.map((property) => initialDraft(property.shape(), property.required, depth + 1))
      return { kind: "object", fields, extra: [] }
    }
    case "list": {
      const length = Math.min(shape.min, maxBlankItems)
      return {
        kind: "list",
        items: Array.from({ length }, (_, index) => initialDraft(shape.item(index), true, depth + 2))
      }
    }
    default:
      return undefined
  }
}

/** What a field starts as: its default, else blank if it is required, else left out. */
export const initialDraft = (shape: Shape, required = true, depth = 0): Draft => {
  if (shape.default !== undefined) return draftOf(shape, shape.default)
  return required ? blankDraft(shape, depth) : undefined
}

/** Whether a required field has the only value that it can take, and so needs no control. */
export const isSettled = (shape: Shape, draft: Draft) =>
  shape.kind === "constant" && !shape.nullable && draft?.kind === "picked"

const holds = (shape: Shape, value: Json): boolean => {
  if (value === null && shape.nullable) return true
  switch (shape.kind) {
    case "text":
      // A date control shows nothing for text that is not a date.
      return typeof value === "string" && (shape.format !== "date" || /^(\d{4}-\d\d-\d\d)?$/.test(value))
    case "number":
      return typeof value === "number"
    case "choice":
      return shape.options.some((option) => sameJson(option, value))
    case "constant":
      return sameJson(shape.value, value)
    case "object":
      return isObject(value)
    case "list":
      return isList(value)
    case "union":
      return shape.variants.some((variant) => holds(variant, value))
    case "json":
      return true
  }
}

/** Whether an object has the tag and the required fields that tell this variant from the others. */
const isVariant = (shape: Shape, value: Json) =>
  shape.kind === "object" &&
  isObject(value) &&
  shape.properties.every((property) => {
    if (!Object.hasOwn(value, property.name)) return !property.required
    const field = property.shape()
    return field.kind !== "constant" || holds(field, value[property.name]!)
  })

/** The first alternative that the value fits, or else the one that it most looks like. */
const variantOf = (variants: ReadonlyArray<Shape>, value: Json): Draft => {
  const tagged = variants.filter((variant) => isVariant(variant, value))
  const holding = variants.filter((variant) => holds(variant, value))
  const fitting = [...tagged, ...holding.filter(({ kind }) => kind !== "object")]
  const drafts = (fitting.length > 0 ? fitting : holding.slice(0, 1)).map((variant) => ({
    kind: "variant" as const,
    index: variants.indexOf(variant),
    draft: draftOf(variant, value)
  }))
  return drafts.find(({ index, draft }) => readDraft(variants[index]!, draft).problems.length === 0) ?? drafts[0]
}

/** The draft that reads back as exactly `value`, whether or not the value fits the shape. */
export const draftOf = (shape: Shape, value: Json): Draft => {
  if ((value === null && shape.nullable) || isMask(shape, value)) return { kind: "picked", value }
  if (shape.kind === "json" || !holds(shape, value)) return { kind: "json", text: JSON.stringify(value, null, 2) }
  if (shape.kind === "object" && isObject(value)) {
    const known = new Set(shape.properties.map(({ name }) => name))
    return {
      kind: "object",
      fields: shape.properties.map((property) =>
        Object.hasOwn(value, property.name) ? draftOf(property.shape(), value[property.name]!) : undefined
      ),
      extra: Object.entries(value)
        .filter(([name]) => !known.has(name))
        .map(([name, entry]) => ({ name, draft: draftOf(shape.extra?.() ?? anyJson, entry) }))
    }
  }
  if (shape.kind === "list" && isList(value)) {
    return { kind: "list", items: value.map((item, index) => draftOf(shape.item(index), item)) }
  }
  if (shape.kind === "union") return variantOf(shape.variants, value)
  if (shape.kind === "text" || shape.kind === "number") {
    return { kind: "typed", text: typeof value === "string" ? value : JSON.stringify(value) }
  }
  return { kind: "picked", value }
}
