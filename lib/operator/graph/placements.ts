/** Where steps are in a round's latest plan, once an adoption or a retry has given them nodes. */
import type { EntryRow } from "../../store/history.ts"
import type { KnownPlan } from "./Generations.ts"
import { readCarried } from "../values/stored.ts"

export class Placements {
  #nodes: ReadonlyMap<string, string | undefined> | undefined
  #retired: ReadonlySet<string> = new Set()
  #adoptedAt = 0

  get isEmpty(): boolean {
    return this.#nodes === undefined
  }

  /** Takes an `adopted` or a `carried` entry, with the plan before it. */
  add({ kind, seq, data }: EntryRow, plan: KnownPlan | undefined): void {
    if (kind === "adopted") return void (this.#adoptedAt = seq)
    const { nodes = [], retired } = readCarried(data) ?? {}
    this.#nodes = new Map(nodes.toReversed().map(({ id, node }) => [id, plan?.ids[node]]))
    this.#retired = new Set(retired)
  }

  /** `outermost` is the key of a step, or of the step around it. */
  isLeft(outermost: string): boolean {
    return this.#retired.has(outermost)
  }

  /** The node of an entry whose position means `recorded`. */
  nodeOf(seq: number, outermost: string, recorded: string | undefined): string | undefined {
    return this.#nodes?.get(outermost) ?? (seq < this.#adoptedAt || this.isLeft(outermost) ? undefined : recorded)
  }
}
