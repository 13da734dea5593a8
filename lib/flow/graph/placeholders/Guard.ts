/**
 * Refuses a plan whose body tests a placeholder. No proxy can trap `if (approved)` or `answer === "yes"`, so the source
 * of each function that is given a placeholder is read, once for all functions with that source.
 */
import type { FlowCallee } from "../../../plan/ast.ts"
import { uncaptured } from "../../../plan/callback.ts"
import type * as Planned from "../../../plan/Planned.ts"
import type { Template } from "../../../plan/template.ts"
import type { GraphNode } from "../model.ts"
import { SourceCache, sourceOf } from "./parse.ts"
import { refuseDependence, refuseMisuse } from "./refusal.ts"
import { isAlways } from "./resultTypes.ts"
import { decidesPlan } from "./standIns.ts"
import { type Misuse, Reach, type Trace } from "./Trace.ts"
import { type Argument, realArgument, traceCallback } from "./traceCallback.ts"
import { layoutOf, valueOfPayload } from "./values.ts"

/** One call of a builder, or of an inline flow's body, whose argument has placeholders in it. */
interface Use {
  readonly node: GraphNode
  readonly callback: unknown
  readonly input: Template
}

/** What a function's own source shows. */
interface Reading extends Pick<Trace, "isIncomplete" | "hasLeak"> {
  readonly mayMisuse: boolean
}

/** By source, and then by where the argument has its placeholders. */
const readings = new SourceCache<SourceCache<Reading>>()

/** For each flow's body, the nodes at which each builder's helpers were found to be sound, and whether those may vary. */
const cleared = new WeakMap<object, Map<Reading, Map<string, { readonly mayVary: boolean }>>>()

/** Finding a helper takes half a millisecond, so the members of a wide fan-out are judged by the first of them. */
const mostLooks = 64

const argumentOf = ({ input }: Use, withConstants: boolean): Argument => ({
  value: valueOfPayload(input.root, withConstants),
  references: input.references,
  isShared: input.root._tag !== "Reference"
})

const readingOf = (use: Use): Reading => {
  const [source, layout] = [sourceOf(uncaptured(use.callback)), layoutOf(use.input.root)]
  const byLayout = readings.get(source) ?? readings.set(source, new SourceCache()).get(source)!
  let reading = byLayout.get(layout)
  if (reading === undefined) {
    const { misuses, isIncomplete, hasLeak } = traceCallback(use.callback, argumentOf(use, false), Reach.source)
    byLayout.set(layout, (reading = { mayMisuse: misuses.length > 0, isIncomplete, hasLeak }))
  }
  return reading
}

const flowAround = (node: GraphNode | undefined): FlowCallee | undefined =>
  node && (node.ast._tag === "FlowCall" ? node.ast.flow : flowAround(node.parent))

const callbacksOf = ({ ast }: GraphNode): ReadonlyArray<unknown> => {
  if (ast._tag === "Map") return [ast.f]
  if (ast._tag === "Branch") return [ast.predicate, ast.onTrue, ast.onFalse]
  if (ast._tag === "Catch") return [ast.onFailure]
  if (ast._tag === "AndThen" && ast.mode === "bind") return [ast.build]
  return ast._tag === "FlowCall" && ast.mode === "inline" ? [ast.flow.body] : []
}

const keyOf = (node: string, path: ReadonlyArray<string>) => `${path.join("\0")}\0\0${node}`

/** Counts the looks at each kind of thing, and says whether one more is allowed. */
const makeAllowance = () => {
  const looks = new Map<unknown, number>()
  return (kind: unknown) => looks.set(kind, (looks.get(kind) ?? 0) + 1).get(kind)! <= mostLooks
}

/** The guard of one build. */
export class Guard {
  /** The fields of placeholders that the body has read. */
  readonly reads: Array<Planned.Reference> = []
  readonly #withHelpers: Array<readonly [Use, Reading]> = []
  readonly #find: (id: string) => GraphNode | undefined
  #hasLeak = false

  constructor(find: (id: string) => GraphNode | undefined) {
    this.#find = find
  }

  /** Call it before `callback` is given `input`. Throws if the callback's own source misuses a placeholder. */
  check(node: GraphNode, callback: unknown, input: Template): void {
    if (typeof callback !== "function" || input.references.length === 0) return
    const use = { node, callback, input }
    const reading = readingOf(use)
    // The real values in a payload may rule the test out, and a schema may show that it is right.
    if (reading.mayMisuse) this.#refuse(node, traceCallback(callback, argumentOf(use, true), Reach.source))
    if (reading.isIncomplete) this.#withHelpers.push([use, reading])
    this.#hasLeak ||= reading.hasLeak
  }

  /** Call it once the plan is whole. Throws if a placeholder is misused outside the function that was given it. */
  finish(nodes: ReadonlyArray<GraphNode>): void {
    if (this.#withHelpers.length > 0) this.#checkHelpers(nodes)
    if (!this.#hasLeak) return
    const mayLook = makeAllowance()
    for (const node of nodes) {
      for (const callback of callbacksOf(node)) {
        if (typeof callback !== "function" || !mayLook(sourceOf(uncaptured(callback)))) continue
        this.#refuse(node, traceCallback(callback, realArgument, Reach.variables))
      }
    }
  }

  /**
   * Two builders with one source may call different helpers, so each node of a flow gets a look of its own. Where the
   * payload may choose the helper, a later build looks again if it has read something that it never placed, which is the
   * mark that a test leaves.
   */
  #checkHelpers(nodes: ReadonlyArray<GraphNode>): void {
    const root = nodes.at(-1)!.ast
    const owner = root._tag === "FlowCall" ? root.flow.body : root
    const known = cleared.get(owner) ?? cleared.set(owner, new Map()).get(owner)!
    const mayLook = makeAllowance()
    let unplacedOf: ((given: Planned.Reference) => ReadonlyArray<Planned.Reference>) | undefined
    for (const [use, reading] of this.#withHelpers) {
      const { node, callback, input } = use
      const sites = known.get(reading) ?? known.set(reading, new Map()).get(reading)!
      const site = sites.get(node.id)
      if (site?.mayVary === false) continue
      const unplaced = input.references.flatMap((unplacedOf ??= this.#unplaced(nodes)))
      const isNew = site === undefined && sites.size < mostLooks
      if (!isNew && (unplaced.length === 0 || !mayLook(reading))) continue
      const trace = traceCallback(callback, argumentOf(use, true), Reach.helpers)
      this.#refuse(node, trace)
      const decisive = trace.isIncomplete && unplaced.find((field) => decidesPlan(field, callback, input))
      if (decisive) throw refuseDependence(callback, decisive, flowAround(node))
      // The real fields of an inline flow's payload may rule a test out at one build and not at the next.
      const mayVary =
        trace.isIncomplete || trace.withLocals.has(uncaptured(callback)) || input.root._tag !== "Reference"
      if (trace.hasLeak) this.#hasLeak = true
      else if (isNew) sites.set(node.id, { mayVary })
    }
  }

  /** Gives the way to list, for a placeholder, what was read of it and is nowhere in the plan. */
  #unplaced(nodes: ReadonlyArray<GraphNode>): (given: Planned.Reference) => ReadonlyArray<Planned.Reference> {
    const placed = new Set<string>()
    for (const { ast, input } of nodes) {
      // An inline call only hands its payload to another body.
      if (input === undefined || (ast._tag === "FlowCall" && ast.mode === "inline")) continue
      for (const { node, path } of input.references) {
        for (let length = 0; length <= path.length; length++) placed.add(keyOf(node, path.slice(0, length)))
      }
    }
    const isUnplaced = ({ node, path }: Planned.Reference) => !placed.has(keyOf(node, path))
    const byNode = new Map<string, Array<Planned.Reference>>()
    for (const read of this.reads.filter(isUnplaced)) {
      if (byNode.get(read.node)?.push(read) === undefined) byNode.set(read.node, [read])
    }
    return (given) => [...(byNode.get(given.node) ?? []).toReversed(), ...[given].filter(isUnplaced)]
  }

  #refuse(node: GraphNode, { misuses, references }: Trace): void {
    for (const misuse of misuses) {
      const given = references[misuse.placeholder.index]!
      const field = { node: given.node, path: [...given.path, ...misuse.placeholder.path] }
      if (!this.#isRight(misuse, field)) throw refuseMisuse(misuse, field, flowAround(node))
    }
  }

  #isRight({ rightIf }: Misuse, { node, path }: Planned.Reference): boolean {
    const producer = rightIf && this.#find(node)
    // The placeholder for a protected node is its failure, of which the success schema says nothing.
    if (producer === undefined || producer.role === "protected") return rightIf === "given"
    return isAlways(producer, path, rightIf!)
  }
}
