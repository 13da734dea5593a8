/** How a node with concurrent members is decided, and how that decision is recorded. */
import * as Exit from "effect/Exit"
import * as Schema from "effect/Schema"
import { sha256 } from "../../plan/digest.ts"
import { make as makeDeferred } from "../deferred/model.ts"
import type { GraphNode } from "../graph/model.ts"

export type Moment = readonly [at: number, rank: number]

/** The moment of a node that needed no step. */
export const always: Moment = [-Infinity, 0]

export const compareMoments = (a: Moment, b: Moment): number => (a[0] === b[0] ? a[1] - b[1] : a[0] < b[0] ? -1 : 1)

export interface Settled {
  readonly node: GraphNode
  readonly exit: Exit.Exit<unknown, unknown>
  readonly moment: Moment
}

/** `deciders` name the members that settle the node, in order. `join` is a digest of what they were chosen from. */
const Verdict = Schema.Struct({ join: Schema.String, deciders: Schema.Array(Schema.String) })
export type Verdict = typeof Verdict.Type

export const verdictName = (nodeId: string): string => `Join/${sha256(JSON.stringify(nodeId))}`

export const verdictDeferred = (node: GraphNode) => makeDeferred(verdictName(node.id), { success: Verdict })

export const memberName = (member: GraphNode): string => member.name ?? member.role!

export const joinDigest = ({ ast, children }: GraphNode): string =>
  sha256(JSON.stringify(ast._tag === "Race" ? [ast.mode, ast.count, children.map(memberName).toSorted()] : ast._tag))

/** The members that decide the node, taking those that have settled in the order they happened. */
export const decidersOf = (node: GraphNode, settled: ReadonlyArray<Settled>): ReadonlyArray<Settled> | undefined => {
  const inOrder = settled.toSorted((a, b) => compareMoments(a.moment, b.moment))
  const { ast, children } = node
  if (ast._tag !== "Race") return inOrder.filter(({ exit }) => Exit.isFailure(exit)).slice(0, 1)
  if (ast.mode === "race") return inOrder.slice(0, 1)

  const successes: Array<Settled> = []
  let failures = 0
  for (const member of inOrder) {
    if (Exit.isSuccess(member.exit)) successes.push(member)
    else if (children.length - ++failures < ast.count) return [member]
    if (successes.length === ast.count) return successes
  }
  return undefined
}

/** Whether anything but the end of the walk depends on which failure this node settles with. */
export const failureIsObserved = (node: GraphNode): boolean => {
  for (let at = node; at.parent; at = at.parent) {
    if (at.role === "protected" || at.parent.kind === "Race") return true
    if (at.role === "each" && at.parent.ast._tag === "ForEach" && at.parent.ast.mode === "collect") return true
  }
  return false
}

/** In an item of a loop, only those inside the item. To the races around it, the loop is one call. */
export const racesAround = (node: GraphNode): ReadonlyArray<GraphNode> => {
  const races: Array<GraphNode> = []
  for (let at = node; at.parent && at.role !== "each"; at = at.parent)
    if (at.parent.kind === "Race") races.push(at.parent)
  return races
}

export const byName = (members: ReadonlyArray<Settled>): Record<string, unknown> =>
  Object.fromEntries(members.map(({ node, exit }) => [memberName(node), Exit.isSuccess(exit) ? exit.value : undefined]))
