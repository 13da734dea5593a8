/** Tries builders with made-up values before the flow runs, where their source does not show whether they are sound. */
import * as Planned from "../../../plan/Planned.ts"
import type { Part } from "../../../plan/template.ts"
import type { GraphNode } from "../model.ts"
import { type Comparison, compareRebuilt, baselineOf, leavesOf, type Path, withFields, withResults } from "./rebuild.ts"
import { mayBe, typesOf } from "./resultTypes.ts"

const oneOfEachKind = [undefined, null, false, true, 0, 1, "", "text", [], {}]

/** Of the values that the code and the producer's input spell out, only so many are tried. */
const mostLiterals = 32

const constantsIn = (part: Part): ReadonlyArray<unknown> => {
  if (part._tag === "Array") return part.items.flatMap(constantsIn)
  if (part._tag === "Object") return part.fields.flatMap(([, member]) => constantsIn(member))
  return part._tag === "Constant" && typeof part.value === "string" ? [part.value] : []
}

export interface Trial {
  /** The node whose result is made up. */
  readonly producer: GraphNode
  /** The part of the plan that is built again. */
  readonly top: GraphNode
  /** The values that the code names, as in `Match.when("yes")`. */
  readonly literals: Iterable<unknown>
  /** Has the last word on whether a value is tried in a field. `fits` says whether the schema allows it there. */
  readonly isTried: (path: Path, value: unknown, fits: boolean) => boolean
}

/** With `value` in the fields at `paths`, the body would do as `how` says. */
export interface Counterexample {
  readonly paths: ReadonlyArray<Path>
  readonly value: unknown
  readonly how: string
}

/** The trials of one build. */
export class StandIns {
  /** Bounds them to some tenths of a second. What is not tried is still checked against the real result. */
  #nodesLeft = 50_000

  /** Gives `"impure"` if the builder's plan differs from call to call, so that no trial can clear it. */
  try({ producer, top, literals, isTried }: Trial): Counterexample | "impure" | undefined {
    if (this.#nodesLeft <= 0) return undefined
    const whole = { top, parent: top.parent!.ast, isDeep: true, withInputs: true }
    const baseline = baselineOf([producer], whole, Planned.make)
    if (baseline === undefined) return "impure"
    const [read, { rebuild }] = [baseline.readOf(producer), baseline]
    const planned = Planned.make(producer.id)
    const compare = (result: unknown): Comparison => {
      const comparison = compareRebuilt(
        rebuild,
        withResults(Planned.make, [producer], () => result)
      )
      this.#nodesLeft -= comparison.kind === "same" ? comparison.rebuilt.size : 1
      return comparison
    }

    const [leaves, types] = [leavesOf(read), new Map(read.map((path) => [path, typesOf(producer, path)]))]
    const declared = [...types.values()].flat().flatMap((type) => (type._tag === "Literal" ? [type.literal] : []))
    // A question's input has its options.
    const named = new Set([...declared, ...literals, ...(producer.input ? constantsIn(producer.input.root) : [])])
    try {
      for (const value of new Set([...oneOfEachKind, ...[...named].slice(0, mostLiterals)])) {
        const fields = (value == null ? read : leaves)
          .filter((path) => isTried(path, value, mayBe(types.get(path)!, value)))
          .toReversed()
        // `a || b` shows only when both are false.
        const together = fields.filter((path) => leaves.includes(path))
        for (const paths of [...fields.map((path) => [path]), ...(together.length > 1 ? [together] : [])]) {
          if (this.#nodesLeft <= 0) return undefined
          const comparison = compare(
            withFields(
              planned,
              paths.map((path) => [path, value])
            )
          )
          if (comparison.kind === "different") return { paths, value, how: comparison.how }
        }
      }
      return rebuild.withInputs ? undefined : "impure"
    } finally {
      // A builder that puts its argument aside must not be left holding a made-up one.
      compare(planned)
    }
  }
}
