/** What the schemas in a plan promise about a result that does not exist yet. */
import * as Schema from "effect/Schema"
import * as SchemaAST from "effect/SchemaAST"
import { calleeOf } from "../calls.ts"
import type { GraphNode } from "../model.ts"

/** The types that a value may have, with unions taken apart. */
export type Types = ReadonlyArray<SchemaAST.AST>

const [anything, missing] = [[Schema.Unknown.ast], Schema.Undefined.ast]

export const membersOf = (type: SchemaAST.AST): Types =>
  type._tag === "Union" ? type.types.flatMap(membersOf) : type._tag === "Suspend" ? membersOf(type.thunk()) : [type]

export const structOf = (type: SchemaAST.AST): SchemaAST.Objects | undefined => {
  // A class keeps the struct of its fields as its one type parameter.
  const isClass = type._tag === "Declaration" && type.encoding?.[0]?.to._tag === "Objects"
  const struct = isClass ? type.typeParameters[0] : type
  return struct?._tag === "Objects" ? struct : undefined
}

/** The declared types of one field. */
const fieldOf = (type: SchemaAST.AST, key: string): Types => {
  if (type._tag === "Undefined" || type._tag === "Null") return [missing]
  const field = structOf(type)?.propertySignatures.find(({ name }) => name === key)
  return field ? [field.type] : anything
}

const typesAt = (type: SchemaAST.AST, path: ReadonlyArray<string>): Types =>
  path.reduce(
    (owners, key) =>
      owners
        .flatMap((owner) => fieldOf(owner, key))
        .flatMap((field) => [...membersOf(field), ...(SchemaAST.isOptional(field) ? [missing] : [])]),
    membersOf(type)
  )

/** The types of the field at `path` of what a placeholder for `node` stands for. */
export const typesOf = (node: GraphNode | undefined, path: ReadonlyArray<string>): Types =>
  // The placeholder for a protected node is its failure, of which the success schema says nothing.
  node === undefined || node.role === "protected"
    ? anything
    : (node.role === "list" ? entryTypesOf : successTypesOf)(node, path)

/** Inside an item, a loop's list stands for the `item` and its `index`. */
const entryTypesOf = (list: GraphNode, [field, ...path]: ReadonlyArray<string>): Types => {
  if (field === undefined) return [Schema.Struct({ item: Schema.Unknown }).ast]
  if (field !== "item") return typesAt(Schema.Natural.ast, path)
  const root = list.kind === "Succeed" ? list.input?.root : undefined
  const lists = root?._tag === "Reference" ? typesOf(list.reads[0], root.reference.path) : successTypesOf(list, [])
  const items = lists.flatMap((type) => (type._tag === "Arrays" ? [...type.elements, ...type.rest] : anything))
  return items.flatMap((type) => typesAt(type, path))
}

const successTypesOf = (node: GraphNode, path: ReadonlyArray<string>): Types => {
  const callee = calleeOf(node.ast)
  if (callee) return typesAt(callee.successSchema.ast, path)
  if (node.kind === "AndThen" || node.kind === "Branch") {
    return node.children.slice(1).flatMap((next) => successTypesOf(next, path))
  }
  if (node.kind === "Steps") return successTypesOf(node.children.at(-1)!, path)
  if (node.kind === "Undo") return successTypesOf(node.children[0]!, path)
  if (node.kind !== "All") return anything
  if (path.length === 0)
    return [Schema.Struct(Object.fromEntries(node.children.map(({ name }) => [name!, Schema.Unknown]))).ast]
  const member = node.children.find(({ name }) => name === path[0])
  return member ? successTypesOf(member, path.slice(1)) : anything
}

/** Whether a value has one of the types. An empty object or array stands for any. */
export const mayBe = (types: Types, value: unknown): boolean =>
  types.some((type) => {
    if (type._tag === "Arrays") return Array.isArray(value)
    if (type._tag === "Objects") return typeof value === "object" && value !== null && !Array.isArray(value)
    return Schema.is(Schema.make<Schema.Top>(type))(value)
  })

/** Whether a schema says in so many words that the value may be missing. */
export const isDeclaredOptional = (types: Types): boolean =>
  types.some(({ _tag }) => _tag === "Undefined" || _tag === "Void")

/** Whether a call treats a field that is `undefined` as one that is left out. With `Schema.optionalKey` it does not. */
export const isUndefinedLikeMissing = ({ ast }: GraphNode, path: ReadonlyArray<string>): boolean => {
  const payload = calleeOf(ast)?.payloadSchema.ast
  if (payload === undefined) return true
  return typesAt(payload, path.slice(0, -1))
    .flatMap((owner) => fieldOf(owner, path.at(-1)!))
    .some(
      (field) =>
        !SchemaAST.isOptional(field) ||
        field.context?.constructorDefault !== undefined ||
        mayBe(membersOf(field), undefined)
    )
}
