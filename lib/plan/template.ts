/** A captured value with holes where planned results go. */
import * as Planned from "./Planned.ts"
import { joinText, print } from "./text.ts"

/** One part of a captured value. */
export type Part =
  | { readonly _tag: "Constant"; readonly value: unknown }
  | { readonly _tag: "Reference"; readonly reference: Planned.Reference }
  | { readonly _tag: "Array"; readonly items: ReadonlyArray<Part> }
  /** A `Node.text`. Its items are strings and references. */
  | { readonly _tag: "Text"; readonly items: ReadonlyArray<Part> }
  | { readonly _tag: "Object"; readonly fields: ReadonlyArray<readonly [string, Part]> }
  | { readonly _tag: "Wrapped"; readonly inner: Part; readonly wrap: (value: unknown) => unknown }

/** A captured value, and every reference in it in the order written. */
export interface Template {
  readonly root: Part
  readonly references: ReadonlyArray<Planned.Reference>
}

const field = (value: unknown, key: string): unknown => {
  if (value === null || value === undefined) return undefined
  // What every object inherits, such as `constructor`, is no field of a result.
  if (key in Object.prototype && !Planned.isPlanned(value) && !Object.hasOwn(value, key)) return undefined
  return (value as Record<string, unknown>)[key]
}

const nameOf = (part: Part): string => {
  const { node = "", path = [] } = part._tag === "Reference" ? part.reference : {}
  return `${path.length > 0 ? `"${path.join(".")}" of ` : ""}the result of "${node}"`
}

const fill = (part: Part, valueOf: (nodeId: string) => unknown): unknown => {
  switch (part._tag) {
    case "Constant":
      return part.value
    case "Reference":
      return part.reference.path.reduce(field, valueOf(part.reference.node))
    case "Array":
      return part.items.map((item) => fill(item, valueOf))
    case "Text":
      return joinText(
        part.items.map((item) => {
          const value = fill(item, valueOf)
          return Planned.isPlanned(value) ? value : print(value, () => nameOf(item))
        })
      )
    case "Object":
      return Object.fromEntries(part.fields.map(([key, member]) => [key, fill(member, valueOf)]))
    case "Wrapped":
      return part.wrap(fill(part.inner, valueOf))
  }
}

/** The value, in fresh containers, with each reference filled in. A path through a missing value gives `undefined`. */
export const resolve = (template: Template, valueOf: (nodeId: string) => unknown): unknown =>
  fill(template.root, valueOf)
