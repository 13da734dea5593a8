/**
 * Calls builders again with values in the place of placeholders, and compares what they build with the plan. A body that
 * only passes a placeholder on builds the same plan with the value filled in, by whatever way the placeholder travels.
 */
import * as Equal from "effect/Equal"
import type { Ast, Builder } from "../../../plan/ast.ts"
import { captureInput } from "../../../plan/captureInput.ts"
import { astFor, isWhen } from "../../../plan/decisions.ts"
import { watchFieldReads } from "../../../plan/fieldReads.ts"
import { GraphBuildError } from "../../../plan/GraphBuildError.ts"
import { isNode } from "../../../plan/Node.ts"
import * as Planned from "../../../plan/Planned.ts"
import { stepsInOrder } from "../../../plan/steps.ts"
import { type Part, resolve } from "../../../plan/template.ts"
import { inlinePayload } from "../calls.ts"
import { earlierResults, positionOf } from "../earlier.ts"
import { itemBuilderOf } from "../loops.ts"
import type { GraphNode } from "../model.ts"
import { isUndefinedLikeMissing } from "./resultTypes.ts"

export type Path = ReadonlyArray<string>

/** Gives what a builder gets for a node's result: a value, or a placeholder. */
export type Results = (node: string) => unknown

export const withResults = (
  results: Results,
  producers: ReadonlyArray<GraphNode>,
  valueOf: (producer: GraphNode) => unknown
): Results => {
  const values = new Map(producers.map((producer) => [producer.id, valueOf(producer)]))
  return (node) => (values.has(node) ? values.get(node) : results(node))
}

/** The nodes for whose results the builder of `child` is given placeholders. */
export const producersFor = ({ given, parent }: GraphNode): ReadonlyArray<GraphNode> =>
  given ? [...given] : [parent!.children[0]!]

/** A placeholder of which some fields are values. */
export const withFields = (planned: unknown, fields: ReadonlyArray<readonly [Path, unknown]>): unknown => {
  const whole = fields.find(([path]) => path.length === 0)
  if (whole || fields.length === 0) return whole ? whole[1] : planned
  return new Proxy(() => undefined, {
    get: (_, key) =>
      withFields(
        Reflect.get(planned as object, key),
        fields.filter(([[first]]) => first === key).map(([path, value]) => [path.slice(1), value])
      )
  })
}

/** The paths that no other path goes on from. */
export const leavesOf = (paths: ReadonlyArray<Path>): ReadonlyArray<Path> =>
  paths.filter((path) => !paths.some((other) => other.length > path.length && path.every((k, at) => k === other[at])))

/** The function of `parent` that builds a child from placeholders for its siblings' results, if one does. */
export const builderOf = (parent: Ast, child: GraphNode): Builder | undefined => {
  const { role } = child
  if (parent._tag === "Steps")
    return role === "step" ? stepsInOrder(parent.last)[positionOf(child)]?.build : parent.result
  if (parent._tag === "AndThen") return parent.mode === "bind" && role === "next" ? parent.build : undefined
  if (parent._tag === "ForEach") return role === "each" ? itemBuilderOf(parent) : undefined
  if (parent._tag === "Branch") return role === "then" ? parent.onTrue : role === "else" ? parent.onFalse : undefined
  if (parent._tag === "Undo") return role === "undo" ? parent.build : undefined
  return parent._tag === "Catch" && role === "failure" ? parent.onFailure : undefined
}

const astOf = (built: unknown) => (isNode(built) ? built.ast : undefined)

/** Builds `node` again, from the AST that its parent has this time. */
const rebuildChild = (node: GraphNode, parent: Ast, results: Results): Ast | undefined => {
  const builder = builderOf(parent, node)
  if (builder && parent._tag === "Steps") {
    const built = builder(earlierResults(node.parent!, positionOf(node), ({ id }) => results(id)) as never)
    return node.role === "step" ? astOf(built) : astFor(built)
  }
  if (builder) return astOf(builder((isWhen(parent) ? undefined : results(node.parent!.children[0]!.id)) as never))
  switch (parent._tag) {
    case "All":
    case "Race":
      return astOf(parent.members[node.name!])
    case "AndThen":
      return node.role === "next" && parent.mode === "barrier" ? astOf(parent.next) : parent.first
    case "ForEach":
      return parent.list
    case "Branch":
      return parent.subject
    case "Map":
    case "Catch":
    case "Undo":
      return parent.source
    case "FlowCall": {
      const { id, input } = node.parent!
      if (input === undefined) return astOf(parent.flow.body(parent.payload as never))
      // The plan's own references stay, so that the payload gets its defaults as it did at the build.
      const root: Part = { _tag: "Constant", value: resolve({ ...input, root: inputOf(parent) }, results) }
      return astOf(parent.flow.body(inlinePayload(parent.flow, { ...input, root }, id) as never))
    }
    default:
      return undefined
  }
}

const inputOf = (ast: Ast): Part => (ast.captured ?? captureInput(ast, ""))!.root

/** All that a node says, apart from its input and its children. */
const outlineOf = (ast: Ast): string =>
  JSON.stringify([
    ast._tag,
    ast.priority,
    "mode" in ast && ast.mode,
    "count" in ast && ast.count,
    "outcome" in ast && ast.outcome,
    "members" in ast && Object.keys(ast.members).toSorted(),
    ast._tag === "Steps" && stepsInOrder(ast.last).map(({ name }) => name),
    ast._tag === "ActionCall" ? ast.action.name : ast._tag === "FlowCall" && ast.flow._tag
  ])

const isUndefined = (part: Part | undefined) => !part || (part._tag === "Constant" && part.value === undefined)

const isSameInput = (node: GraphNode, planned: Part | undefined, built: Part | undefined, path: Path): boolean => {
  if (!planned || !built) return isUndefined(planned ?? built) && isUndefinedLikeMissing(node, path)
  if (planned._tag === "Wrapped" && built._tag === "Wrapped") return isSameInput(node, planned.inner, built.inner, path)
  if (planned._tag !== built._tag) return false
  const [one, other] = [membersOf(planned), membersOf(built)]
  if (!one || !other) return Equal.equals(planned, built)
  if (planned._tag !== "Object" && one.size !== other.size) return false
  const keys = new Set([...one.keys(), ...other.keys()])
  return [...keys].every((key) => isSameInput(node, one.get(key), other.get(key), [...path, key]))
}

const membersOf = (part: Part) =>
  part._tag === "Object"
    ? new Map(part.fields)
    : "items" in part && new Map(part.items.map((item, index) => [String(index), item]))

/** How the input of `ast` differs from that of the plan's node, to end a sentence that begins "the body would". */
const inputDifference = (node: GraphNode, ast: Ast, results: Results): string | undefined => {
  if (node.input === undefined) return undefined
  const filled = resolve(node.input, results)
  const carried = { [ast._tag === "Succeed" ? "value" : ast._tag === "Fail" ? "error" : "payload"]: filled }
  const planned = captureInput({ ...ast, ...carried }, "")!.root
  if (isSameInput(node, planned, inputOf(ast), [])) return undefined
  const callee = ast._tag === "ActionCall" ? ast.action.name : ast._tag === "FlowCall" ? ast.flow._tag : undefined
  return callee ? `give "${callee}" another input than the plan does` : "give another result than the plan does"
}

export type Comparison =
  | { readonly kind: "same"; readonly rebuilt: ReadonlyMap<GraphNode, Ast> }
  | { readonly kind: "different"; readonly how: string }
  | { readonly kind: "unknown" }

export interface Rebuild {
  /** The part of the plan that is built again. */
  readonly top: GraphNode
  /** The AST to build it from. */
  readonly parent: Ast
  /** Whether the builders inside it are called too. */
  readonly isDeep: boolean
  /** Whether inputs are compared, or only which steps there are. */
  readonly withInputs: boolean
}

/** Builds a part of the plan again, and compares the two. */
export const compareRebuilt = ({ top, parent, isDeep, withInputs }: Rebuild, results: Results): Comparison => {
  const rebuilt = new Map<GraphNode, Ast>()
  try {
    // In the order of the build, since one builder may leave something for the next.
    for (const stack: Array<readonly [GraphNode, Ast]> = [[top, parent]]; stack.length > 0;) {
      const [node, from] = stack.pop()!
      const ast = rebuildChild(node, from, results)
      if (ast === undefined || outlineOf(ast) !== outlineOf(node.ast)) {
        return { kind: "different", how: "build other steps than the plan has" }
      }
      const how = withInputs ? inputDifference(node, ast, results) : undefined
      if (how !== undefined) return { kind: "different", how }
      rebuilt.set(node, ast)
      for (const child of node.children.toReversed()) if (isDeep || !builderOf(ast, child)) stack.push([child, ast])
    }
    return { kind: "same", rebuilt }
  } catch (error) {
    // Neither shows a test: a plan may read a field of a missing value, and may hold a value that a body may not.
    if (error instanceof TypeError || error instanceof GraphBuildError) return { kind: "unknown" }
    return { kind: "different", how: "throw an error" }
  }
}

/** What a build with placeholders shows, before values are put in their place. */
export interface Baseline {
  /** The fields of a producer's placeholder that are read. */
  readonly readOf: (producer: GraphNode) => ReadonlyArray<Path>
  /** What can be compared. If a builder reads a clock, its inputs differ at every call, and that proves nothing. */
  readonly rebuild: Rebuild
}

/** Gives `undefined` if not even the steps are the same twice. */
export const baselineOf = (
  producers: ReadonlyArray<GraphNode>,
  whole: Rebuild,
  results: Results
): Baseline | undefined => {
  const paths = new Map(producers.map(({ id }) => [id, new Map<string, Path>([["[]", []]])]))
  const note = ({ node, path }: Planned.Reference) => paths.get(node)?.set(JSON.stringify(path), path)
  const withPlaceholder = withResults(results, producers, ({ id }) => Planned.make(id))
  const rebuild = [whole, { ...whole, withInputs: false }].find(
    (one) => watchFieldReads(note, () => compareRebuilt(one, withPlaceholder)).kind === "same"
  )
  return rebuild && { readOf: ({ id }) => [...paths.get(id)!.values()], rebuild }
}
