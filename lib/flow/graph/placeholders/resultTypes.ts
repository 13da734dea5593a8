/** What the schemas in a plan promise about a result that does not exist yet. */
import * as SchemaAST from "effect/SchemaAST"
import { calleeOf } from "../calls.ts"
import type { GraphNode } from "../model.ts"
import type { Assumption } from "./Trace.ts"

const typeHolds = (type: SchemaAST.AST, path: ReadonlyArray<string>, assumption: Assumption): boolean => {
  if (SchemaAST.isOptional(type)) return false
  if (type._tag === "Union") return type.types.every((member) => typeHolds(member, path, assumption))
  if (path.length > 0) {
    const field = type._tag === "Objects" ? type.propertySignatures.find(({ name }) => name === path[0]) : undefined
    if (field) return typeHolds(field.type, path.slice(1), assumption)
    // A class keeps the struct of its fields as its one type parameter.
    const [fields] = type._tag === "Declaration" && type.encoding?.[0]?.to._tag === "Objects" ? type.typeParameters : []
    return fields ? typeHolds(fields, path, assumption) : assumption === "given"
  }
  if (assumption === "given") return type._tag !== "Undefined" && type._tag !== "Void"
  if (type._tag === "Literal") return assumption === "present" || Boolean(type.literal)
  if (type._tag === "Declaration") return type.encoding?.[0]?.to._tag === "Objects"
  if (type._tag === "Objects" || type._tag === "Arrays") return true
  return assumption === "present" && ["String", "Number", "Boolean", "BigInt", "TemplateLiteral"].includes(type._tag)
}

/** Whether the field at `path` of a node's result is as a placeholder seems to be. */
export const isAlways = (node: GraphNode, path: ReadonlyArray<string>, assumption: Assumption): boolean => {
  const callee = calleeOf(node.ast)
  if (callee) return typeHolds(callee.successSchema.ast, path, assumption)
  if (node.kind === "AndThen" || node.kind === "Branch") {
    return node.children.slice(1).every((next) => isAlways(next, path, assumption))
  }
  if (node.kind !== "All") return assumption === "given"
  const member = node.children.find(({ name }) => name === path[0])
  return path.length === 0 || (member !== undefined && isAlways(member, path.slice(1), assumption))
}
