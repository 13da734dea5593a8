/** What the schemas in a plan promise about a result that does not exist yet. */
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import * as SchemaAST from "effect/SchemaAST"
import type { Part } from "../../../plan/template.ts"
import { isPlainObject } from "../../../plan/values.ts"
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

/** In a path, any item of a list. */
const anyItem = Symbol("any item")

type Key = string | typeof anyItem
type Path = ReadonlyArray<Key>

/** The type of a field that its owner does not declare. It promises nothing, and has no fields of its own. */
const undeclared = Schema.Unknown.annotate({ title: "undeclared" }).ast

const primitives = new Set(["String", "Number", "Boolean", "BigInt", "Literal", "TemplateLiteral", "Void", "Never"])

/** Whether the type is of a value with no fields, such as a number, so that reading `key` of it gives nothing. */
export const isWithoutFields = (type: SchemaAST.AST, key: string): boolean =>
  type === undeclared || (primitives.has(type._tag) && !(key in String.prototype) && !/^\d+$/.test(key))

/** For the types of values that a body writes out, and no schema declares: the names of the fields in this build. */
export const writtenFields = new WeakMap<SchemaAST.AST, ReadonlyArray<string>>()

const written = (names: ReadonlyArray<string>, { ast }: Schema.Top): Types => {
  writtenFields.set(ast, names)
  return [ast]
}

const writtenObject = (names: ReadonlyArray<string>): Types =>
  written(names, Schema.Struct(Object.fromEntries(names.map((name) => [name, Schema.Unknown]))))

/** Another payload may put another value here, so its type promises nothing. */
const constantTypes = (whole: unknown, path: Path): Types => {
  if (path.includes(anyItem)) return anything
  const value = path.reduce((owner, key) => (isPlainObject(owner) ? owner[key as string] : owner), whole)
  if (Predicate.isObjectKeyword(value) && !isPlainObject(value)) return anything
  return written(isPlainObject(value) ? Object.keys(value) : [], Schema.Unknown.annotate({ title: "constant" }))
}

/** The declared types of one field. */
const fieldOf = (type: SchemaAST.AST, key: Key): Types => {
  if (type._tag === "Undefined" || type._tag === "Null") return [missing]
  if (key === anyItem)
    return type._tag === "Arrays" ? [...type.elements, ...type.rest] : [type === undeclared ? type : Schema.Unknown.ast]
  const field = structOf(type)?.propertySignatures.find(({ name }) => name === key)
  if (field) return [field.type]
  const isClosed = type._tag === "Objects" && type.indexSignatures.length === 0 && type.propertySignatures.length > 0
  return isClosed || isWithoutFields(type, key) ? [undeclared] : anything
}

const typesAt = (type: SchemaAST.AST, path: Path): Types =>
  path.reduce(
    (owners, key) =>
      owners
        .flatMap((owner) => fieldOf(owner, key))
        .flatMap((field) => [...membersOf(field), ...(SchemaAST.isOptional(field) ? [missing] : [])]),
    membersOf(type)
  )

/** Follows a value back through the plan, to the calls whose schemas describe it. */
class TypeSearch {
  /** Each branch that hands a value on can double the ways back to its source. */
  #referencesLeft = 200

  ofPlaceholder(node: GraphNode | undefined, path: Path): Types {
    // The placeholder for a protected node is its failure, of which the success schema says nothing.
    if (node === undefined || node.role === "protected" || this.#referencesLeft-- <= 0) return anything
    if (node.role !== "list") return this.#ofResult(node, path)
    // Inside an item, a loop's list stands for the `item` and its `index`.
    const [field, ...rest] = path
    if (field === undefined) return [Schema.Struct({ item: Schema.Unknown }).ast]
    return field === "item" ? this.#ofResult(node, [anyItem, ...rest]) : typesAt(Schema.Natural.ast, rest)
  }

  #ofResult(node: GraphNode, path: Path): Types {
    const { ast, children } = node
    const callee = calleeOf(ast)
    if (callee) return typesAt(callee.successSchema.ast, path)
    const ofAny = (nodes: ReadonlyArray<GraphNode>, at = path) => nodes.flatMap((one) => this.#ofResult(one, at))
    const [key, ...rest] = path
    if (ast._tag === "AndThen" || ast._tag === "Branch") return ofAny(children.slice(1))
    if (ast._tag === "Steps") return ofAny(children.slice(-1))
    if (ast._tag === "Undo") return ofAny(children.slice(0, 1))
    if (ast._tag === "Catch") return ofAny(children)
    if (ast._tag === "ForEach" && ast.mode === "fail" && key === anyItem) return ofAny(children.slice(1), rest)
    if (ast._tag === "Fail") return [undeclared]
    if (ast._tag === "Succeed" && node.input)
      return ast.outcome ? [undeclared] : this.#ofPart(node, node.input.root, path)
    if (ast._tag !== "All") return anything
    if (key === undefined) return writtenObject(children.map(({ name }) => name!))
    const member = children.find(({ name }) => name === key)
    return member ? this.#ofResult(member, rest) : constantTypes(undefined, rest)
  }

  #ofPart(node: GraphNode, part: Part, path: Path): Types {
    const [key, ...rest] = path
    if (part._tag === "Constant") return constantTypes(part.value, path)
    if (part._tag === "Text") return typesAt(Schema.String.ast, path)
    if (part._tag === "Reference") {
      const producer = node.reads.find((read) => (read.original ?? read).id === part.reference.node)
      return this.ofPlaceholder(producer, [...part.reference.path, ...path])
    }
    if (part._tag === "Array" && key === anyItem) return part.items.flatMap((item) => this.#ofPart(node, item, rest))
    if (part._tag !== "Object") return anything
    if (key === undefined) return writtenObject(part.fields.map(([name]) => name))
    const field = part.fields.find(([name]) => name === key)
    return field ? this.#ofPart(node, field[1], rest) : constantTypes(undefined, rest)
  }
}

/** The types of the field at `path` of what a placeholder for `node` stands for. */
export const typesOf = (node: GraphNode | undefined, path: ReadonlyArray<string>): Types =>
  new TypeSearch().ofPlaceholder(node, path)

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
