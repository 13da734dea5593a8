/** The children of each kind of node. This is where a body's builders run, and where their mistakes are named. */
import { constVoid } from "effect/Function"
import { type Ast, type Builder, type FlowCallee, isUnfinished, unfinishedChain } from "../../plan/ast.ts"
import { astFor, isWhen } from "../../plan/decisions.ts"
import { watchFieldReads } from "../../plan/fieldReads.ts"
import { templateSegment } from "../../plan/itemIds.ts"
import { uncaptured } from "../../plan/callback.ts"
import { GraphBuildError } from "../../plan/GraphBuildError.ts"
import { isNode, nodesMade } from "../../plan/makeNode.ts"
import * as Placement from "../../plan/Placement.ts"
import * as Planned from "../../plan/Planned.ts"
import { stepSegment } from "../../plan/stepNames.ts"
import { stepsInOrder } from "../../plan/steps.ts"
import type { Template } from "../../plan/template.ts"
import { undoableSegment } from "../../plan/undoIds.ts"
import { kindOf } from "../../plan/values.ts"
import { thrownAt } from "../declaredAt.ts"
import { inlinePayload } from "./calls.ts"
import { earlierResults, positionsIn } from "./earlier.ts"
import { checkTemplate, itemBuilderOf, type LoopAst } from "./loops.ts"
import type { GraphNode } from "./model.ts"
import type { PlanNode, Slot } from "./PlanNode.ts"
import { checkUndo } from "./undo.ts"

/** What the walk offers to the code that expands a node. */
export interface Walk {
  /** A placeholder for the result of a node that is already built. */
  plannedFor(node: PlanNode): unknown
  /** Refuses a callback that would test a placeholder in `input`. */
  checkUse(node: PlanNode, callback: unknown, input: Template): void
  /** The same for the builder of the next child of a `Node.steps()`. */
  checkStep(chain: PlanNode, callback: unknown): void
  report(diagnostic: GraphBuildError): void
}

/** A refusal at a node. */
export const refusal = (node: PlanNode, code: GraphBuildError["code"], message: string, path: Array<string> = []) =>
  new GraphBuildError({ code, node: node.id, path, message })

const notANode = (value: unknown): string => {
  if (Planned.isPlanned(value)) return "a planned value, not a node. Wrap it in Node.succeed."
  if (isUnfinished(value)) return unfinishedChain
  if (value instanceof Promise) return "a promise, not a node. A body cannot be async: do the work in an action."
  return `${kindOf(value)}, not a node. Use an action's call, a flow's call or Node.succeed(value).`
}

const run = (builder: Builder, argument: unknown): unknown => {
  try {
    return typeof builder === "function" ? builder(argument as never) : undefined
  } catch (error) {
    // A placeholder knows that it was computed on, but not where.
    const at = error instanceof GraphBuildError && error.code === "planned_value_computed" && thrownAt(error)
    if (!at) throw error
    const { code, node, path, message } = error as GraphBuildError
    throw new GraphBuildError({ code, node, path, message: `At ${at.path}:${at.line}: ${message}` })
  }
}

/** Calls a builder with a placeholder for the result of the node's first child. */
const runOnResult = (node: PlanNode, builder: Builder, walk: Walk): unknown => {
  const planned = walk.plannedFor(node.children[0] as PlanNode)
  const reference = Planned.reference(planned)!
  walk.checkUse(node, builder, { root: { _tag: "Reference", reference }, references: [reference] })
  return run(builder, planned)
}

function* members(node: PlanNode, ast: Extract<Ast, { _tag: "All" | "Race" }>): Generator<Slot> {
  const [code, combinator, prefix] =
    ast._tag === "All"
      ? (["invalid_all_member", "all", ".all."] as const)
      : (["invalid_join", ast.mode, ".race."] as const)
  const site = () => `Node.${combinator} at "${node.id}"`
  if (typeof ast.members !== "object" || ast.members === null || isNode(ast.members)) {
    throw refusal(node, code, `${site()} takes its members by name, as in { first: node, second: node }.`)
  }
  const names = Object.keys(ast.members)
  if (ast._tag === "Race") {
    if (names.length === 0) throw refusal(node, code, `${site()} has no members, so it could never settle.`)
    if (!Number.isInteger(ast.count) || ast.count < 1 || ast.count > names.length) {
      throw refusal(node, code, `${site()} needs a whole count from 1 to ${names.length}, its number of members.`)
    }
  }
  for (const name of names) {
    const member = ast.members[name]
    if (!isNode(member)) throw refusal(node, code, `Member "${name}" of ${site()} is ${notANode(member)}`, [name])
    yield { ast: member.ast, segment: prefix + name, role: "member", name }
  }
}

const arm = (node: PlanNode, role: "then" | "else" | "failure" | "undo", builder: Builder, walk: Walk): Slot => {
  const after = node.children[0] as PlanNode
  if (isNode(builder)) {
    const message = `The ${role} arm of "${node.id}" is a node, and must be a function that gives one: () => node.`
    throw refusal(node, "invalid_continuation", message, [role])
  }
  const built = isWhen(node.ast) ? run(builder, undefined) : runOnResult(node, builder, walk)
  if (isNode(built)) return { ast: built.ast, segment: `.${role}`, role, after }
  throw refusal(node, "invalid_continuation", `The ${role} arm of "${node.id}" gave ${notANode(built)}`, [role])
}

function* sequence(node: PlanNode, ast: Extract<Ast, { _tag: "AndThen" }>, walk: Walk): Generator<Slot> {
  yield { ast: ast.first, segment: ".andThen", role: "first" }
  const after = node.children[0] as PlanNode
  const isBarrier = ast.mode === "barrier"
  const next = isBarrier ? ast.next : runOnResult(node, ast.build, walk)
  if (isNode(next)) {
    yield { ast: next.ast, segment: ".then", role: "next", after, isBarrier }
  } else if (isBarrier) {
    const isBuilder = typeof next === "function" && !Planned.isPlanned(next)
    const problem = isBuilder ? "a function, not a node. To use the result, write Node.bindPlanned." : notANode(next)
    throw refusal(node, "invalid_continuation", `Node.andThen at "${node.id}" was given ${problem}`)
  } else {
    const problem = typeof ast.build === "function" ? `built ${notANode(next)}` : "has no function to build with."
    walk.report(refusal(node, "invalid_continuation", `Node.bindPlanned at "${node.id}" ${problem}`))
  }
}

function* steps(node: PlanNode, ast: Extract<Ast, { _tag: "Steps" }>, walk: Walk): Generator<Slot> {
  const refuse = (subject: string, problem: string) =>
    refusal(node, "invalid_step", `${subject} of "${node.id}" ${problem}`)
  const next = (subject: string, builder: Builder) => {
    if (typeof builder !== "function" || Planned.isPlanned(builder)) {
      throw refuse(subject, "needs a function, which is given the earlier results: (earlier) => ...")
    }
    const given = new Set<GraphNode>()
    const earlier = earlierResults(node, node.children.length, (step) => {
      given.add(step)
      return walk.plannedFor(step as PlanNode)
    })
    walk.checkStep(node, builder)
    const after = node.children.at(-1)
    return [run(builder, earlier), { given, ...(after && { after, isBarrier: true }) }] as const
  }

  for (const [at, { name, build }] of stepsInOrder(ast.last).entries()) {
    if (typeof name !== "string" || name === "") throw refuse(`Step ${at + 1}`, "needs a name that is not empty.")
    if (positionsIn(ast).get(name) !== at) throw refuse("Two steps", `are named "${name}". Rename one.`)
    const [built, place] = next(`The step "${name}"`, build)
    if (!isNode(built)) throw refuse(`The step "${name}"`, `gave ${notANode(built)}`)
    yield { ast: built.ast, segment: stepSegment(name), role: "step", name, ...place }
  }
  const before = nodesMade()
  const [result, place] = next("The .return", ast.result)
  if (result === undefined && nodesMade() > before && !/\breturn\b/.test(String(uncaptured(ast.result)))) {
    throw refuse("The .return", "makes a node and does not return it, so it would never run. Put return before it.")
  }
  if (isUnfinished(result) || result instanceof Promise) throw refuse("The .return", `gave ${notANode(result)}`)
  yield { ast: astFor(result), segment: ".return", role: "next", ...place }
}

function* loop(node: PlanNode, ast: LoopAst, walk: Walk): Generator<Slot> {
  yield { ast: ast.list, segment: ".list", role: "list" }
  const after = node.children[0] as PlanNode
  const references = ["item", "index"].map((field) => ({ node: after.id, path: [field] }))
  const items = references.map((reference) => ({ _tag: "Reference", reference }) as const)
  const entry = walk.plannedFor(after)
  walk.checkUse(node, ast.build, { root: { _tag: "Array", items }, references })
  // Reading these two fields is no doing of the builder's.
  const given = watchFieldReads(constVoid, () => ({
    item: Reflect.get(entry!, "item"),
    index: Reflect.get(entry!, "index")
  }))
  const built = run(itemBuilderOf(ast), given)
  if (!isNode(built)) throw refusal(node, "invalid_loop", `Node.forEach at "${node.id}" built ${notANode(built)}`)
  yield { ast: built.ast, segment: templateSegment, role: "each", after }
  checkTemplate(node.children[1]!)
}

const isInside = (node: PlanNode, flow: FlowCallee): boolean => {
  for (let outer = node.parent; outer !== undefined; outer = outer.parent) {
    // Annotating a flow copies it, so the copies are known by what they share.
    if (outer.ast._tag === "FlowCall" && outer.ast.flow._tag === flow._tag && outer.ast.flow.body === flow.body) {
      return true
    }
  }
  return false
}

const body = (node: PlanNode, flow: FlowCallee, given: unknown, walk: Walk): Slot => {
  const site = () => `"${flow._tag}" at "${node.id}"`
  if (isInside(node, flow)) {
    const message = `${site()} calls itself inline, so its plan would never end. Use flow.to or flow.child.`
    throw refusal(node, "recursion_requires_boundary", message)
  }
  const outer = node.parent?.placement
  if (outer !== undefined && node.placement !== undefined && !Placement.equals(outer, node.placement)) {
    const message = `${site()} asks to run in another place than its caller, so it cannot be inline. Use flow.child.`
    throw refusal(node, "placement_requires_boundary", message)
  }
  if (node.input !== undefined) walk.checkUse(node, flow.body, node.input)
  const built = run(flow.body, node.input === undefined ? given : inlinePayload(flow, node.input, node.id))
  if (isNode(built)) return { ast: built.ast, segment: ".flow", role: "body" }
  throw refusal(node, "invalid_continuation", `The body of ${site()} returned ${notANode(built)}`)
}

/** Yields a node's children in order. Each is built in full, and is in `node.children`, before the next is asked for. */
export function* slotsOf(node: PlanNode, walk: Walk): Generator<Slot> {
  const { ast } = node
  switch (ast._tag) {
    case "All":
    case "Race":
      return yield* members(node, ast)
    case "Map":
      return yield { ast: ast.source, segment: ".map", role: "source" }
    case "AndThen":
      return yield* sequence(node, ast, walk)
    case "Steps":
      return yield* steps(node, ast, walk)
    case "ForEach":
      return yield* loop(node, ast, walk)
    case "Branch":
      yield { ast: ast.subject, segment: ".branch", role: "subject" }
      yield arm(node, "then", ast.onTrue, walk)
      return yield arm(node, "else", ast.onFalse, walk)
    case "Catch":
      yield { ast: ast.source, segment: ".protected", role: "protected" }
      return yield arm(node, "failure", ast.onFailure, walk)
    case "Undo":
      yield { ast: ast.source, segment: undoableSegment, role: "undoable" }
      yield arm(node, "undo", ast.build, walk)
      return checkUndo(node.children[1] as PlanNode)
    case "FlowCall":
      if (ast.mode === "inline") yield body(node, ast.flow, ast.payload, walk)
      return
    case "Succeed":
    case "Fail":
    case "ActionCall":
      return
  }
}
