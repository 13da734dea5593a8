/** Which names each part of a function declares, so that an inner name hides an outer one as it does in JavaScript. */
import type { AnyNode } from "acorn"
import { childrenOf, isFunctionNode } from "./parse.ts"
import type { Cell, Closure, Scope, Value } from "./values.ts"

export const namesIn = (pattern: AnyNode | null | undefined): ReadonlyArray<string> => {
  if (!pattern) return []
  if (pattern.type === "Identifier") return [pattern.name]
  if (pattern.type === "Property") return namesIn(pattern.value)
  if (pattern.type === "AssignmentPattern") return namesIn(pattern.left)
  return childrenOf(pattern).flatMap(namesIn)
}

const blockNames = (node: AnyNode): ReadonlyArray<string> => {
  if (node.type === "FunctionDeclaration" || node.type === "ClassDeclaration") return namesIn(node.id)
  if (node.type === "CatchClause") return namesIn(node.param)
  if (node.type !== "VariableDeclaration" || node.kind === "var") return []
  return node.declarations.flatMap(({ id }) => namesIn(id))
}

const varNames = (node: AnyNode): ReadonlyArray<string> => {
  if (node.type === "VariableDeclaration")
    return node.kind === "var" ? node.declarations.flatMap(({ id }) => namesIn(id)) : []
  return isFunctionNode(node) || node.type.endsWith("Expression") ? [] : childrenOf(node).flatMap(varNames)
}

/** A variable has no possible value at all until it is given one. */
const declaring = (names: ReadonlyArray<string>, parent: Scope): Scope => ({
  variables: new Map(names.map((name) => [name, { value: [] }])),
  parent,
  source: parent.source
})

export const blockScope = (statements: ReadonlyArray<AnyNode>, parent: Scope): Scope =>
  declaring(statements.flatMap(blockNames), parent)

export const functionScope = (closure: Closure, args: Value, self: Value): Scope => {
  const { node } = closure
  const scope = declaring([...node.params.flatMap(namesIn), ...varNames(node.body)], closure.scope)
  if (node.id && !scope.variables.has(node.id.name)) scope.variables.set(node.id.name, { value: [closure] })
  if (node.type !== "ArrowFunctionExpression")
    scope.variables.set("arguments", { value: args }).set("this", { value: self })
  return scope
}

export const cellOf = (name: string, scope: Scope | undefined): Cell | undefined =>
  scope && (scope.variables.get(name) ?? cellOf(name, scope.parent))
