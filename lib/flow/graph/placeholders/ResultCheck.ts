/**
 * The last check, made as the flow runs. Stand-ins cannot try every value, so a builder that its source did not prove
 * sound is called once more with the real result, before any of what it built begins.
 */
import type { Ast } from "../../../plan/ast.ts"
import * as Planned from "../../../plan/Planned.ts"
import { resolve } from "../../../plan/template.ts"
import type { GraphNode } from "../model.ts"
import {
  builderOf,
  compareRebuilt,
  baselineOf,
  leavesOf,
  type Path,
  producersFor,
  type Rebuild,
  type Results,
  withFields,
  withResults
} from "./rebuild.ts"
import { refuseDifference } from "./refusal.ts"

/** The nodes whose builders need this check. The build adds them. */
export const unproven = new WeakSet<GraphNode>()
/** The same for the children of a chain, each of which has a builder of its own. */
export const unprovenSteps = new WeakSet<GraphNode>()

const fieldAt = (value: unknown, path: Path) =>
  resolve({ root: { _tag: "Reference", reference: { node: "", path } }, references: [] }, () => value)

/** The checks of one walk. */
export class ResultCheck {
  /** What the checks have built. Its callbacks close over real results, where the plan's close over placeholders. */
  readonly #rebuilt = new Map<GraphNode, { readonly ast: Ast; readonly results: Results }>()

  /** An item of a loop has checks of its own, which go on from those of the walk around it. */
  constructor(readonly outer?: ResultCheck) {}

  #rebuiltAt(node: GraphNode): { readonly ast: Ast; readonly results: Results } | undefined {
    return this.#rebuilt.get(node) ?? (this.outer && this.outer.#rebuiltAt(node))
  }

  /** The AST whose `map` or `if` callback is the one to call. */
  astOf(node: GraphNode): Ast {
    return this.#rebuiltAt(node.original ?? node)?.ast ?? node.ast
  }

  /** Why `next` must not begin, now that the placeholders it was built from have these values. */
  objection(node: GraphNode, valueOf: (producer: GraphNode) => unknown): string | undefined {
    const next = node.original ?? node
    const parent = next.parent!
    const isUnproven = next.given ? unprovenSteps.has(next) : unproven.has(parent)
    const from = this.#rebuiltAt(parent) ?? (isUnproven && { ast: parent.ast, results: Planned.make })
    const builder = from && builderOf(from.ast, next)
    if (!builder) return undefined

    const producers = producersFor(next)
    let rebuild: Rebuild = { top: next, parent: from.ast, isDeep: false, withInputs: true }
    let results = withResults(from.results, producers, valueOf)
    let comparison = compareRebuilt(rebuild, results)
    if (comparison.kind !== "same") {
      const baseline = baselineOf(producers, rebuild, from.results)
      if (baseline === undefined) return undefined
      if (comparison.kind === "unknown") {
        // The builder may have read a field of a missing value, so it is given the fields one by one.
        results = withResults(from.results, producers, (producer) => {
          const fields = leavesOf(baseline.readOf(producer)).map(
            (path) => [path, fieldAt(valueOf(producer), path)] as const
          )
          return withFields(Planned.make(producer.id), fields)
        })
      }
      rebuild = baseline.rebuild
      comparison = compareRebuilt(rebuild, results)
    }
    if (comparison.kind === "different") {
      const why = `Given the real result, the body would ${comparison.how}.`
      return refuseDifference(
        from.ast._tag === "ForEach" ? from.ast.build : builder,
        { node: (producers[0] ?? parent).id, path: [] },
        parent,
        why
      ).message
    }
    for (const [built, ast] of comparison.kind === "same" ? comparison.rebuilt : []) {
      // Where inputs differ at every call, a `map` must stay with the call that made the plan's.
      if (rebuild.withInputs || ast._tag !== "Map") this.#rebuilt.set(built, { ast, results })
    }
    return undefined
  }
}
