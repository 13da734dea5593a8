/**
 * Refuses a plan whose body tests a placeholder. No proxy can trap `if (approved)` or `answer === "yes"`, so the source
 * of each function that is given a placeholder is read. Where that proves nothing, the builder is tried with stand-ins
 * now, and with the real result when the flow runs.
 */
import { uncaptured } from "../../../plan/callback.ts"
import type * as Planned from "../../../plan/Planned.ts"
import { stepSegment } from "../../../plan/stepNames.ts"
import { stepsInOrder } from "../../../plan/steps.ts"
import type { Template } from "../../../plan/template.ts"
import type { GraphNode } from "../model.ts"
import { SourceCache, sourceOf } from "./parse.ts"
import { builderOf, type Path, producersFor } from "./rebuild.ts"
import { describeCounterexample, flowAround, refuseDifference, refuseMisuse } from "./refusal.ts"
import { unproven, unprovenSteps } from "./ResultCheck.ts"
import { isDeclaredOptional, typesOf } from "./resultTypes.ts"
import { StandIns, type Trial } from "./standIns.ts"
import { type Misuse, Reach, type Trace } from "./Trace.ts"
import { type Argument, realArgument, traceCallback } from "./traceCallback.ts"
import { layoutOf, valueOfPayload } from "./values.ts"
import { type Verdict, verdictOn } from "./verdict.ts"

/** One call of a builder, or of an inline flow's body, whose argument has placeholders in it. */
interface Use {
  readonly node: GraphNode
  readonly callback: unknown
  readonly input: Template
  /** If `node` is a chain, the position of the child that the callback builds. `input` stands for all earlier results. */
  readonly position?: number
}

/** The child of a chain that a use has built. */
const stepOf = ({ node, position }: Use): GraphNode | undefined => node.children[position ?? -1]

/** The child of `producer`'s chain whose builder has handed the placeholder to this use. */
const readerOf = (producer: GraphNode, use: Use): GraphNode => {
  let reader = stepOf(use) ?? use.node
  while (reader.parent && reader.parent !== producer.parent) reader = reader.parent
  return reader
}

/** What a function's own source shows. */
interface Reading extends Pick<Trace, "isIncomplete"> {
  readonly mayMisuse: boolean
}

/** By source, and then by where the argument has its placeholders. */
const readings = new SourceCache<SourceCache<Reading>>()

/** What a trace of one use showed, helpers included, when it refused nothing. */
interface Cleared {
  /** The source does not prove the use sound at every build: another payload may choose another helper, say. */
  readonly isUnproven: boolean
  /** The code asks whether it has a placeholder, and so may mean to build something else from a value. */
  readonly knowsPlaceholders: boolean
  readonly hasLeak: boolean
}

/** By the body of the flow that is built, then by the source of the callback, and then by the id of its node. */
const cleared = new WeakMap<object, Map<Reading, Map<string, Cleared>>>()

/** A test of a placeholder that may do no harm. */
interface Doubt {
  readonly misuse: Misuse
  readonly field: Planned.Reference
  readonly verdict: Verdict
}

/** Finding a helper takes half a millisecond, so only the first members of a wide fan-out are traced. */
const mostTraces = 64

/** A flow's body is also called with real values. A builder only ever gets placeholders. */
const isOfBody = ({ node, input }: Use) => node.kind !== "ForEach" && input.root._tag !== "Reference"

const argumentOf = (use: Use, withConstants: boolean): Argument => ({
  value: valueOfPayload(use.input.root, withConstants),
  references: use.input.references,
  isSpread: use.node.kind === "ForEach",
  isShared: isOfBody(use)
})

const readingOf = (use: Use): Reading => {
  const [source, layout] = [sourceOf(uncaptured(use.callback)), layoutOf(use.input.root)]
  const byLayout = readings.get(source) ?? readings.set(source, new SourceCache()).get(source)!
  let reading = byLayout.get(layout)
  if (reading === undefined) {
    const { misuses, isIncomplete } = traceCallback(use.callback, argumentOf(use, false), Reach.source)
    byLayout.set(layout, (reading = { mayMisuse: misuses.length > 0, isIncomplete }))
  }
  return reading
}

export const callbacksOf = ({ ast }: GraphNode): ReadonlyArray<unknown> => {
  if (ast._tag === "Map") return [ast.f]
  if (ast._tag === "Branch") return [ast.predicate, ast.onTrue, ast.onFalse]
  if (ast._tag === "Steps") return [...stepsInOrder(ast.last).map(({ build }) => build), ast.result]
  if (ast._tag === "ForEach") return [ast.build]
  if (ast._tag === "Catch") return [ast.onFailure]
  if (ast._tag === "Undo") return [ast.build]
  if (ast._tag === "AndThen" && ast.mode === "bind") return [ast.build]
  return ast._tag === "FlowCall" && ast.mode === "inline" ? [ast.flow.body] : []
}

const keyOf = (node: string, path: ReadonlyArray<string>) => `${path.join("\0")}\0\0${node}`

/** In a traced path, `*` is a computed key. */
const isAt = ({ field }: Doubt, path: Path) =>
  field.path.length === path.length && field.path.every((key, at) => key === "*" || key === path[at])

/** Gives a function that counts the traces of each source, and says whether one more is allowed. */
const makeAllowance = () => {
  const looks = new Map<unknown, number>()
  return (kind: unknown) => looks.set(kind, (looks.get(kind) ?? 0) + 1).get(kind)! <= mostTraces
}

/** The guard of one build. */
export class Guard {
  /** The fields of placeholders that the body has read. */
  readonly reads: Array<Planned.Reference> = []
  /** The uses that their own source does not settle. */
  readonly #unsettled: Array<readonly [Use, Reading]> = []
  readonly #find: (id: string) => GraphNode | undefined
  readonly #standIns = new StandIns()
  #hasLeak = false

  constructor(find: (id: string) => GraphNode | undefined) {
    this.#find = find
  }

  /** Call it before `callback` is given `input`. Throws if the callback's own source misuses a placeholder. */
  check(node: GraphNode, callback: unknown, input: Template): void {
    if (typeof callback !== "function" || input.references.length === 0) return
    this.#check({ node, callback, input })
  }

  /** The same for the builder of a chain's next child. The earlier results are traced as one placeholder. */
  checkStep(chain: GraphNode, callback: unknown): void {
    const position = chain.children.length
    if (position === 0) return
    const reference = { node: chain.id, path: [] }
    const input: Template = { root: { _tag: "Reference", reference }, references: [reference] }
    this.#check({ node: chain, callback, input, position })
  }

  #check(use: Use): void {
    const reading = readingOf(use)
    // The real values in a payload may rule the test out, and a schema may show that it is right.
    if (reading.mayMisuse) this.#judge(use, traceCallback(use.callback, argumentOf(use, true), Reach.source))
    if (reading.isIncomplete || reading.mayMisuse) this.#unsettled.push([use, reading])
  }

  /** Call it once the plan is whole. Throws if a placeholder is misused outside the function that was given it. */
  finish(nodes: ReadonlyArray<GraphNode>): void {
    if (this.#unsettled.length > 0) this.#checkUnsettled(nodes)
    if (!this.#hasLeak) return
    const mayTrace = makeAllowance()
    for (const node of nodes) {
      for (const callback of callbacksOf(node)) {
        if (typeof callback !== "function" || !mayTrace(sourceOf(uncaptured(callback)))) continue
        const doubts = this.#judge({ node }, traceCallback(callback, realArgument, Reach.variables))
        const doubt = doubts.find(({ verdict }) => verdict === "try")
        if (doubt) throw refuseMisuse(doubt.misuse, doubt.field, flowAround(node))
      }
    }
  }

  /**
   * Two builders with one source may call different helpers, so each node of a flow is traced by itself, once. An
   * unproven one is traced again if it has read something that is nowhere in the plan, as a test often does.
   */
  #checkUnsettled(nodes: ReadonlyArray<GraphNode>): void {
    const root = nodes.at(-1)!
    const owner = root.ast._tag === "FlowCall" ? root.ast.flow.body : root.ast
    const known = cleared.get(owner) ?? cleared.set(owner, new Map()).get(owner)!
    const mayTrace = makeAllowance()
    let hasUnplaced: ((given: Planned.Reference) => boolean) | undefined
    for (const [use, reading] of this.#unsettled) {
      const step = stepOf(use)
      const { id } = step ?? use.node
      const given = step
        ? producersFor(step).map((producer) => ({ node: producer.id, path: [] }))
        : use.input.references
      const sites = known.get(reading) ?? known.set(reading, new Map()).get(reading)!
      let site = sites.get(id)
      const isNew = site === undefined && sites.size < mostTraces
      const isSuspect = () => site?.isUnproven !== false && given.some((hasUnplaced ??= this.#unplaced(nodes)))
      if (isNew || (isSuspect() && mayTrace(reading))) site = this.#clear(use, root)
      if (isNew) sites.set(id, site!)
      site ??= { ...sites.values().next().value!, isUnproven: true }
      this.#hasLeak ||= site.hasLeak
      if (!site.isUnproven || site.knowsPlaceholders) continue
      for (const producer of this.#producersOf(use)) {
        if (producer.role !== "step") unproven.add(producer.parent!)
        else unprovenSteps.add(readerOf(producer, use))
      }
    }
  }

  #producersOf(use: Use): ReadonlyArray<GraphNode> {
    const step = stepOf(use)
    return step ? producersFor(step) : [...new Set(use.input.references.flatMap(({ node }) => this.#find(node) ?? []))]
  }

  /** Traces a use with its helpers, and tries stand-ins if that leaves a doubt. Throws if either shows a test. */
  #clear(use: Use, root: GraphNode): Cleared {
    const trace = traceCallback(use.callback, argumentOf(use, true), Reach.helpers)
    const doubts = this.#judge(use, trace)
    const { hasLeak } = trace
    // After `{ ...earlier }` the trace no longer knows where the placeholders are.
    const isIncomplete = trace.isIncomplete || doubts.length < trace.misuses.length
    const knowsPlaceholders = trace.recognised.size > 0
    if ((isIncomplete && !knowsPlaceholders) || doubts.some(({ verdict }) => verdict === "try")) {
      for (const producer of this.#producersOf(use)) {
        const { ast, children } = producer.parent!
        // What one builder has put aside may be tested by any other.
        const built =
          producer.role === "step"
            ? children.filter((child) => child === readerOf(producer, use))
            : children.filter((arm) => builderOf(ast, arm))
        const tops = hasLeak && root.kind === "FlowCall" ? root.children : built
        const own = doubts.filter(({ field }) => field.node === producer.id)
        for (const top of tops) this.#tryStandIns(use, { producer, top, literals: trace.literals }, own)
      }
    }
    const mayVary = trace.withLocals.has(uncaptured(use.callback)) || isOfBody(use)
    return { isUnproven: isIncomplete || doubts.length > 0 || mayVary, knowsPlaceholders, hasLeak }
  }

  #tryStandIns({ node, callback }: Use, trial: Omit<Trial, "isTried">, doubts: ReadonlyArray<Doubt>): void {
    const isTried = (path: Path, value: unknown, fits: boolean) => {
      const here = doubts.filter((doubt) => isAt(doubt, path))
      // A builder that tests its own placeholder expects more than the schema allows.
      if (here.some(({ misuse }) => !misuse.isShared && (value === undefined || misuse.test === "kind"))) return true
      if (value !== undefined || isDeclaredOptional(typesOf(trial.producer, path))) return fits
      // What shows only with `undefined` may be a parameter's default, and then the real result decides.
      return fits && here.length > 0 && !here.some(({ verdict }) => verdict === "wait")
    }
    const found = this.#standIns.try({ ...trial, isTried })
    if (found === undefined) return
    const tried = doubts.filter(({ verdict }) => verdict === "try")
    if (found === "impure") {
      if (tried[0]) throw refuseMisuse(tried[0].misuse, tried[0].field, flowAround(node))
      return
    }
    const [field, why] = [{ node: trial.producer.id, path: found.paths[0]! }, describeCounterexample(found)]
    const doubt = tried.find((one) => isAt(one, field.path))
    throw doubt
      ? refuseMisuse(doubt.misuse, field, flowAround(node), why)
      : refuseDifference(callback, field, node, why)
  }

  /** Gives the way to ask whether a placeholder, or a field that was read of it, is nowhere in the plan. */
  #unplaced(nodes: ReadonlyArray<GraphNode>): (given: Planned.Reference) => boolean {
    const placed = new Set<string>()
    for (const { ast, input } of nodes) {
      // An inline call only hands its payload to another body.
      if (input === undefined || (ast._tag === "FlowCall" && ast.mode === "inline")) continue
      for (const { node, path } of input.references) {
        for (let length = 0; length <= path.length; length++) placed.add(keyOf(node, path.slice(0, length)))
      }
    }
    const isUnplaced = ({ node, path }: Planned.Reference) => !placed.has(keyOf(node, path))
    const producers = new Set(this.reads.filter(isUnplaced).map(({ node }) => node))
    return (given) => producers.has(given.node) || isUnplaced(given)
  }

  /** Throws for a test that is wrong, and gives the others. */
  #judge({ node, position }: Pick<Use, "node" | "position">, { misuses, references }: Trace): ReadonlyArray<Doubt> {
    return misuses.flatMap((misuse) => {
      const { index, path } = misuse.placeholder
      const given = references[index]!
      const isEarlier = position !== undefined && index === 0
      // The earlier results are a real object. Only its fields are placeholders.
      if (isEarlier && path.length === 0) return []
      const field = isEarlier
        ? { node: node.id + stepSegment(path[0]!), path: path.slice(1) }
        : { node: given.node, path: [...given.path, ...path] }
      const verdict = verdictOn(misuse, typesOf(this.#find(field.node), field.path))
      if (verdict === "wrong") throw refuseMisuse(misuse, field, flowAround(node))
      return [{ misuse, field, verdict }]
    })
  }
}
