/** What each kind of node means for the shape of a plan. It serves stored plans, whose code may be gone, and graphs. */
import type { AnyDeclared } from "../../../flow/Action/declared.ts"
import type * as Flow from "../../../flow/Flow/model.ts"
import type { GraphNode } from "../../../flow/graph/model.ts"
import { stepNamesIn } from "../../../plan/stepNames.ts"
import { modeOf } from "../../../flow/interpreter/pages.ts"
import type { PlanNode } from "../../../store/entries.ts"

/**
 * A `call` runs something outside the plan. A `sequence` runs its children in turn, if it has any. In an `all` they run
 * side by side. In a `race` they do too, until its winners cut the rest off.
 */
type Shape = "call" | "sequence" | "all" | "race"

const shapes: Record<GraphNode["ast"]["_tag"], (mode: string | undefined) => Shape> = {
  Succeed: () => "sequence",
  Fail: () => "sequence",
  ActionCall: () => "call",
  FlowCall: (mode) => (mode === "inline" ? "sequence" : "call"),
  Map: () => "sequence",
  AndThen: (mode) => (mode === "bind" ? "all" : "sequence"),
  Steps: () => "sequence",
  ForEach: () => "sequence",
  Branch: () => "sequence",
  Catch: () => "sequence",
  Undo: () => "sequence",
  All: () => "all",
  Race: () => "race"
}

type AnyNode = GraphNode | { readonly kind: string; readonly mode?: string | undefined }

const modeIn = (node: AnyNode) => ("ast" in node ? modeOf(node) : node.mode)
const shapeOf = (node: AnyNode) => shapes[node.kind as keyof typeof shapes]?.(modeIn(node))

/** The `stepNames` of a call at this node, if it is in a named step. */
export const namesOf = (node: GraphNode | undefined): { readonly stepNames?: ReadonlyArray<string> } => {
  const stepNames = stepNamesIn(node?.id)
  return stepNames.length > 0 ? { stepNames } : {}
}

export const isCall = (node: AnyNode): boolean => shapeOf(node) === "call"
export const isHandoff = (node: AnyNode): boolean => modeIn(node) === "handoff"
/** A `bindPlanned`, whose second child may wait for its first. */
export const isBind = (node: AnyNode): boolean => modeIn(node) === "bind"
export const isRace = (node: AnyNode): boolean => shapeOf(node) === "race"
/** Its children run side by side. */
export const isJoin = (node: AnyNode): boolean => isRace(node) || shapeOf(node) === "all"

/** Whether this is the child that runs when its sibling has failed, as the arm of a catch does. */
export const isFallbackArm = ({ role }: PlanNode): boolean => role === "failure"
/** Whether this is that sibling. */
export const isProtected = ({ role }: PlanNode): boolean => role === "protected"

/** The loop whose template a node of a graph is in, if there is one. Of several, the innermost. */
export const loopAround = (node: GraphNode): GraphNode | undefined => {
  let at = node
  while (at.parent && at.role !== "each") at = at.parent
  return at.parent
}

/** A handoff, or a `Flow.park`. */
export const endsRound = (node: AnyNode): boolean => isHandoff(node) || modeIn(node) === "park"

export const actionOf = ({ ast }: GraphNode) => (ast._tag === "ActionCall" ? (ast.action as AnyDeclared) : undefined)
/** The flow that it starts as a child, or hands off to. */
export const flowOf = ({ ast }: GraphNode) =>
  ast._tag === "FlowCall" && ast.mode !== "inline" ? (ast.flow as Flow.Any) : undefined
