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
  fieldsReadBy,
  leavesOf,
  type Path,
  type Results,
  withFields,
  withResult
} from "./rebuild.ts"
import { refuseDifference } from "./refusal.ts"

/** The nodes whose builders need this check. The build adds them. */
export const unproven = new WeakSet<GraphNode>()

const fieldAt = (value: unknown, path: Path) =>
  resolve({ root: { _tag: "Reference", reference: { node: "", path } }, references: [] }, () => value)

/** The checks of one walk. */
export class ResultCheck {
  /** What the checks have built. Its callbacks close over real results, where the plan's close over placeholders. */
  readonly #rebuilt = new Map<GraphNode, { readonly ast: Ast; readonly results: Results }>()

  /** The AST whose `map` or `if` callback is the one to call. */
  astOf(node: GraphNode): Ast {
    return this.#rebuilt.get(node)?.ast ?? node.ast
  }

  /** Why `next` must not begin, now that the placeholder it was built from has this value. */
  objection(next: GraphNode, value: unknown): string | undefined {
    const parent = next.parent!
    const from = this.#rebuilt.get(parent) ?? (unproven.has(parent) && { ast: parent.ast, results: Planned.make })
    const builder = from && builderOf(from.ast, next)
    if (!builder) return undefined

    const [producer, planned] = [parent.children[0]!, Planned.make(parent.children[0]!.id)]
    const compare = (result: unknown) =>
      compareRebuilt(next, from.ast, withResult(from.results, producer, result), false)
    let [result, comparison] = [value, compare(value)]
    if (comparison.kind !== "same") {
      const read = fieldsReadBy(producer, () => compare(planned))
      if (read === undefined) return undefined
      if (comparison.kind === "unknown") {
        // The builder may have read a field of a missing value, so it is given the fields one by one.
        result = withFields(
          planned,
          leavesOf(read).map((path) => [path, fieldAt(value, path)])
        )
        comparison = compare(result)
      }
    }
    if (comparison.kind === "different") {
      const why = `Given the real result, the body would ${comparison.how}.`
      return refuseDifference(builder, { node: producer.id, path: [] }, parent, why).message
    }
    const results = withResult(from.results, producer, result)
    if (comparison.kind === "same")
      for (const [node, ast] of comparison.rebuilt) this.#rebuilt.set(node, { ast, results })
    return undefined
  }
}
