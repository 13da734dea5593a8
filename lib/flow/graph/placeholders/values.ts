/** What a trace knows of the values in a function: above all, which of them are placeholders. */
import type { AnyNode, Function as FunctionNode } from "acorn"
import type { Part } from "../../../plan/template.ts"
import type { Parsed } from "./parse.ts"

/** Everything that an expression may be. */
export type Value = ReadonlyArray<Possible>

export type Possible = { readonly kind: "unknown" } | Constant | Placeholder | Container | Closure | Outer

interface Constant {
  readonly kind: "constant"
  readonly value: unknown
}

/** The field at `path` of the `index`th placeholder that the trace has met. A computed key is written as `*`. */
export interface Placeholder {
  readonly kind: "placeholder"
  readonly index: number
  readonly path: ReadonlyArray<string>
}

/** A variable or a field, which an assignment changes. */
export interface Cell {
  value: Value
}

/** An object or a list that the traced code has made. `others` is what it holds under keys that are not known. */
export interface Container {
  readonly kind: "container"
  readonly isList: boolean
  readonly fields: Map<string, Cell>
  readonly others: Cell
}

/** A function that is written inside the traced source. */
export interface Closure {
  readonly kind: "closure"
  readonly node: FunctionNode
  readonly scope: Scope
}

/** Something from outside the traced source, such as `rules.decide`. Reading it is slow, so it is read only at need. */
export interface Outer {
  readonly kind: "outer"
  readonly name: string
  readonly read: () => { readonly value: unknown } | undefined
  /** Reads it at any reach, for a question whose answer is taken to hold for every function with this source. */
  readonly peek: () => unknown
}

/** A real function, with its parsed source. */
export interface Source extends Parsed {
  readonly callback: unknown
}

export interface Scope {
  readonly variables: Map<string, Cell>
  readonly parent: Scope | undefined
  readonly source: Source
}

export interface Call {
  readonly node: AnyNode
  readonly scope: Scope
  /** A list. */
  readonly args: Value
}

export const unknown: Value = [{ kind: "unknown" }]

export const constant = (value: unknown): Value => [{ kind: "constant", value }]

export const constantIn = ([only, second]: Value): Constant | undefined =>
  only?.kind === "constant" && second === undefined ? only : undefined

export const union = (values: ReadonlyArray<Value>): Value => [...new Set(values.flat())]

export const container = (
  isList: boolean,
  fields: Iterable<readonly [string, Value]>,
  others: Value = []
): Container => ({
  kind: "container",
  isList,
  fields: new Map(Array.from(fields, ([key, value]) => [key, { value }])),
  others: { value: others }
})

/** A list with these items in this order, and then any number of `others`. */
export const listOf = (items: ReadonlyArray<Value>, others: Value = []): Value => [
  container(
    true,
    items.map((item, index) => [String(index), item]),
    others
  )
]

const contentOf = ({ fields, others }: Container) => union([...fields.values(), others].map((cell) => cell.value))

/** What iterating over a value may give. */
export const itemsOf = (value: Value): Value =>
  union(value.map((possible) => (possible.kind === "container" ? contentOf(possible) : unknown)))

/** The items of a list in order, if all of them are known. */
export const exactItems = ([only, second]: Value): ReadonlyArray<Value> | undefined =>
  only?.kind === "container" && only.isList && second === undefined && only.others.value.length === 0
    ? Array.from(only.fields.values(), (cell) => cell.value)
    : undefined

export const isPlaceholder = (possible: Possible): possible is Placeholder => possible.kind === "placeholder"

/** The placeholders that a value may be, or may hold at any depth. */
export const placeholdersIn = (value: Value): Value => {
  const reached = new Set(value)
  for (const possible of reached) {
    if (possible.kind === "container") for (const inner of contentOf(possible)) reached.add(inner)
  }
  return [...reached].filter(isPlaceholder)
}

export const holdsPlaceholder = (value: Value): boolean => placeholdersIn(value).length > 0

const containerField = (owner: Container, key: string | undefined): Value => {
  if (key === undefined) {
    // If only some fields are placeholders, the code may well know that its key names another.
    const cells = [...owner.fields.values()]
    return owner.isList || cells.every(({ value }) => holdsPlaceholder(value)) ? contentOf(owner) : unknown
  }
  return owner.fields.get(key)?.value ?? (owner.isList && /^\d+$/.test(key) ? owner.others.value : unknown)
}

/** A getter may throw, and the owner may be missing. */
const tryField = (owner: unknown, key: string): unknown => {
  try {
    return (owner as Record<string, unknown>)[key]
  } catch {
    return undefined
  }
}

const outerField = (owner: Outer, key: string): Outer => ({
  kind: "outer",
  name: `${owner.name}.${key}`,
  read: () => {
    const found = owner.read()
    return found && { value: tryField(found.value, key) }
  },
  peek: () => tryField(owner.peek(), key)
})

/** What the containers in a value hold under keys that are not known. */
export const othersOf = (value: Value): Value =>
  value.flatMap((owner) => (owner.kind === "container" ? owner.others.value : []))

/** A field of a value. `key` is `undefined` if it is not known. */
export const fieldOf = (value: Value, key: string | undefined): Value => {
  const fields = value.map((owner): Value => {
    if (owner.kind === "placeholder") return [{ ...owner, path: [...owner.path, key ?? "*"] }]
    if (owner.kind === "container") return containerField(owner, key)
    return owner.kind === "outer" && key !== undefined ? [outerField(owner, key)] : unknown
  })
  const found = union(fields)
  return found.length > 0 ? found : unknown
}

/** The value of a payload. Its placeholders are numbered in the order written, as the template's references are. */
export const valueOfPayload = (root: Part, withConstants: boolean): Value => {
  let index = 0
  const valueOf = (part: Part): Value => {
    switch (part._tag) {
      case "Constant":
        // The flow's schema may have a default for an absent field.
        return withConstants && part.value !== undefined ? constant(part.value) : unknown
      case "Reference":
        return [{ kind: "placeholder", index: index++, path: [] }]
      case "Array":
        return listOf(part.items.map(valueOf))
      case "Text":
        // A text is as much a placeholder as its first planned part.
        return placeholdersIn(union(part.items.map(valueOf))).slice(0, 1)
      case "Object":
        return [
          container(
            false,
            part.fields.map(([key, member]) => [key, valueOf(member)])
          )
        ]
      case "Wrapped":
        return [container(false, [["value", valueOf(part.inner)]])]
    }
  }
  return valueOf(root)
}

/** One text for all payloads that have their placeholders in the same places. */
export const layoutOf = (part: Part): string => {
  if (part._tag === "Constant") return ""
  if (part._tag === "Reference") return "?"
  if (part._tag === "Wrapped") return `(${layoutOf(part.inner)})`
  let layout = ""
  for (const [key, member] of part._tag === "Object" ? part.fields : part.items.entries()) {
    const inner = layoutOf(member)
    if (inner !== "") layout += `${JSON.stringify(key)}${inner}`
  }
  return layout && `${part._tag === "Text" ? "text" : ""}{${layout}}`
}
