/** What else a plan must do again when some of its nodes do. It follows the order that a walk keeps. */
import type { StoredPlan } from "../../store/entries.ts"

/** The members that decided a join. Only they bear on its result, for as long as the verdict stands. */
export type Deciders = ReadonlySet<number>

export interface Spread {
  /** The nodes whose result may differ. */
  readonly affected: ReadonlySet<number>
  /** Those that could not begin before one of them had settled. */
  readonly downstream: ReadonlySet<number>
  /** The joins whose verdict no longer holds. */
  readonly reopened: ReadonlySet<number>
}

export class Tree {
  readonly children: ReadonlyArray<Array<number>>
  readonly reads: ReadonlyArray<Array<number>>
  /** A subtree's positions run from this one to its top's. */
  readonly #firsts: Array<number> = []

  constructor(readonly plan: StoredPlan) {
    const { nodes, edges } = plan
    this.children = nodes.map(() => [])
    this.reads = nodes.map(() => [])
    for (const [at, { parent = -1 }] of nodes.entries()) {
      this.children[parent]?.push(at)
      this.#firsts.push(this.#firsts[this.children[at]![0] ?? -1] ?? at)
    }
    for (const [from, to, reason] of edges) {
      if (reason !== "continuation" && nodes[from]!.parent !== to) this.reads[to]!.push(from)
    }
  }

  holds(top: number, at: number): boolean {
    return this.#firsts[top]! <= at && at <= top
  }

  /** The positions of a subtree, from its top backwards. */
  *within(top: number): Generator<number> {
    for (let at = top; at >= this.#firsts[top]!; at--) yield at
  }

  spread(seeds: ReadonlySet<number>, verdicts: ReadonlyMap<number, Deciders> = new Map()): Spread {
    const [affected, downstream, reopened] = [new Set<number>(), new Set<number>(), new Set<number>()]
    const { nodes } = this.plan

    // `isGated` says that a `bindPlanned` makes it wait for something affected, which only a node with an input does.
    const visit = (at: number, isAfter: boolean, isGated: boolean): boolean => {
      const { kind, mode } = nodes[at]!
      const children = this.children[at]!
      const hasInput = kind === "FlowCall" || (children.length === 0 && kind !== "All")
      const waits = isAfter || (hasInput && (isGated || this.reads[at]!.some((read) => affected.has(read))))
      const [first, ...rest] = children
      const isFirstAffected = first !== undefined && visit(first, waits, isGated && kind !== "All")
      for (const child of rest) {
        if (kind === "All" || kind === "Race") visit(child, waits, isGated && kind === "Race")
        else if (mode === "bind") visit(child, waits, isFirstAffected)
        else visit(child, waits || isFirstAffected, isGated)
      }
      const deciders = verdicts.get(at)
      const isAffected = waits || seeds.has(at) || [...(deciders ?? children)].some((child) => affected.has(child))
      if (waits) downstream.add(at)
      if (isAffected) affected.add(at)
      if (isAffected && deciders) reopened.add(at)
      return isAffected
    }
    visit(nodes.length - 1, false, false)
    return { affected, downstream, reopened }
  }
}
