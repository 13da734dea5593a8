/** The names that a function's source declares and uses. */
import type { AnyNode, Identifier } from "acorn"
import { childrenOf, isFunctionNode } from "../../../../flow/graph/placeholders/parse.ts"
import { namesIn } from "../../../../flow/graph/placeholders/scopes.ts"

export interface Names {
  /** Declared anywhere in the function, in whichever block. */
  readonly declared: ReadonlySet<string>
  /** Declared once and never assigned, so that the name means one thing throughout. */
  readonly constant: ReadonlySet<string>
  /** What the constants stand for that are used in one place only, and so cannot have been added to. */
  readonly usedOnce: ReadonlyMap<string, AnyNode>
  /** The uses of variables that the function does not declare. */
  readonly free: ReadonlyArray<Identifier>
  /** Variables and keys that the code expects may be missing: it tests for them, or uses them inside a `try`. */
  readonly guarded: ReadonlySet<string>
}

/** The name of a property, if the source spells it out. */
export const keyOf = (key: AnyNode, isComputed: boolean): string | undefined => {
  if (key.type === "Literal") return String(key.value)
  return key.type === "Identifier" && !isComputed ? key.name : undefined
}

/** The names in `a.b.c`. It is empty for any other expression. */
export const chainOf = (node: AnyNode): ReadonlyArray<string> => {
  if (node.type === "Identifier") return [node.name]
  // A compiler writes the call of an imported function as `(0, module.name)()`.
  if (node.type === "SequenceExpression") return chainOf(node.expressions.at(-1)!)
  if (node.type !== "MemberExpression") return []
  const [owner, key] = [chainOf(node.object), keyOf(node.property, node.computed)]
  return owner.length > 0 && key !== undefined ? [...owner, key] : []
}

const declaredBy = (node: AnyNode): ReadonlyArray<string> => {
  if (isFunctionNode(node)) return [node.id, ...node.params].flatMap(namesIn)
  if (node.type === "CatchClause") return namesIn(node.param)
  const hasId =
    node.type === "VariableDeclarator" || node.type === "ClassDeclaration" || node.type === "ClassExpression"
  return hasId ? namesIn(node.id) : []
}

/** Its children, without the identifiers that name no variable, such as keys and labels. */
const operandsOf = (node: AnyNode): ReadonlyArray<AnyNode> => {
  if (node.type === "MetaProperty") return []
  const key = "key" in node ? node.key : "property" in node ? node.property : undefined
  const name = "label" in node ? node.label : "computed" in node && !node.computed ? key : undefined
  return childrenOf(node).filter((child) => child !== name || ("value" in node && child === node.value))
}

const testedBy = (node: AnyNode): ReadonlyArray<string> => {
  if (node.type === "UnaryExpression") return chainOf(node.argument)
  if (node.type === "LogicalExpression") return [node.left, node.right].flatMap((side) => chainOf(side).slice(1))
  if (node.type === "BinaryExpression" && node.operator === "in") return [keyOf(node.left, true) ?? ""]
  if (node.type === "BinaryExpression") return chainOf(node.left).slice(1)
  if (node.type === "IfStatement" || node.type === "ConditionalExpression") return chainOf(node.test).slice(1)
  if (node.type === "CallExpression" && node.optional) return chainOf(node.callee).slice(1)
  return node.type === "MemberExpression" && node.optional ? chainOf(node.object).slice(1) : []
}

export const namesUsedIn = (root: AnyNode): Names => {
  const [declared, varying, guarded] = [new Set(["arguments"]), new Set<string>(), new Set<string>()]
  const used: Array<Identifier> = []
  const values = new Map<string, AnyNode>()
  const visit = (node: AnyNode, isInTry: boolean): void => {
    for (const name of declaredBy(node)) (declared.has(name) ? varying : declared).add(name)
    if (node.type === "AssignmentExpression") for (const name of namesIn(node.left)) varying.add(name)
    // `!x` is no test of whether `x` is declared, as `typeof x` is.
    const skipped = node.type === "UnaryExpression" && node.operator !== "typeof" ? 1 : 0
    for (const name of isInTry ? chainOf(node) : testedBy(node).slice(skipped)) guarded.add(name)
    if (node.type === "VariableDeclarator" && node.id.type === "Identifier" && node.init)
      values.set(node.id.name, node.init)
    if (node.type === "Identifier") used.push(node)
    for (const child of operandsOf(node))
      visit(child, isInTry || (node.type === "TryStatement" && child === node.block))
  }
  visit(root, false)
  const constant = new Set([...declared].filter((name) => !varying.has(name)))
  const counts = new Map<string, number>()
  for (const { name } of used) counts.set(name, (counts.get(name) ?? 0) + 1)
  // The declaration counts as one.
  const usedOnce = new Map([...values].filter(([name]) => constant.has(name) && counts.get(name) === 2))
  return { declared, constant, usedOnce, guarded, free: used.filter(({ name }) => !declared.has(name)) }
}
