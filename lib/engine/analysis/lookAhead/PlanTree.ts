/**
 * The order that a walk keeps, read from a stored plan. It says what else must run again when some nodes do. A retry
 * asks that of the plan on record, whose code may be gone, so there is no graph to walk ahead in.
 */
import { gatesIn } from "../../../flow/graph/gates.ts"
import type { StoredPlan } from "../../../store/entries.ts"
import { isJoin } from "./nodeKinds.ts"

/** The members that decided a join. Only they bear on its result, for as long as the verdict stands. */
export type Deciders = ReadonlySet<number>

export class PlanTree {
  readonly children: ReadonlyArray<Array<number>>
  readonly reads: ReadonlyArray<Array<number>>
  /** The `bindPlanned` producers that each node waits for. */
  readonly #gates: ReadonlyMap<number, ReadonlyArray<number>>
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
    this.#gates = gatesIn(nodes.keys(), {
      childrenOf: (at) => this.children[at]!,
      readsOf: (at) => this.reads[at]!,
      describe: (at) => nodes[at]!
    })
  }

  holds(top: number, at: number): boolean {
    return this.#firsts[top]! <= at && at <= top
  }

  /** The positions of a subtree, from its top backwards. */
  *within(top: number): Generator<number> {
    for (let at = top; at >= this.#firsts[top]!; at--) yield at
  }

  /** The nodes whose input, or whose being reached at all, rests on the results of `seeds`. Order alone does not count. */
  readersOf(seeds: ReadonlySet<number>): ReadonlySet<number> {
    const [changed, readers] = [new Set<number>(), new Set<number>()]
    const visit = (at: number, isDecidedAnew: boolean): void => {
      const { kind } = this.plan.nodes[at]!
      const children = this.children[at]!
      const decides = kind === "Branch" || kind === "Catch" || kind === "ForEach"
      for (const child of children) visit(child, isDecidedAnew || (decides && changed.has(children[0]!)))
      if (isDecidedAnew || this.reads[at]!.some((read) => changed.has(read))) readers.add(at)
      const givers =
        kind === "AndThen" || kind === "Steps" ? children.slice(-1) : kind === "Undo" ? children.slice(0, 1) : children
      if (seeds.has(at) || readers.has(at) || givers.some((child) => changed.has(child))) changed.add(at)
    }
    visit(this.plan.nodes.length - 1, false)
    return readers
  }

  /**
   * `seeds` are the positions of the nodes that run again, and `verdicts` are the joins that have been decided. The
   * result of an `affected` node may differ, and a `downstream` one could not begin before such a node had settled.
   * The verdict of a `reopened` join no longer holds.
   */
  affectedBy(seeds: ReadonlySet<number>, verdicts: ReadonlyMap<number, Deciders> = new Map()) {
    const [affected, downstream, reopened] = [new Set<number>(), new Set<number>(), new Set<number>()]
    const { nodes } = this.plan

    const visit = (at: number, isAfter: boolean): boolean => {
      const children = this.children[at]!
      const producers = [...this.reads[at]!, ...(this.#gates.get(at) ?? [])]
      const waits = isAfter || producers.some((producer) => affected.has(producer))
      let isBehind = waits
      for (const child of children) {
        // A step of a chain holds back all that follow. The arms of a branch or a catch wait only for its first child.
        const holdsBack = nodes[child]!.role === "step" || (child === children[0] && !isJoin(nodes[at]!))
        if (visit(child, isBehind) && holdsBack) isBehind = true
      }
      const deciders = verdicts.get(at)
      const isAffected = waits || seeds.has(at) || [...(deciders ?? children)].some((child) => affected.has(child))
      if (waits) downstream.add(at)
      if (isAffected) affected.add(at)
      if (isAffected && deciders) reopened.add(at)
      return isAffected
    }
    visit(nodes.length - 1, false)
    return { affected, downstream, reopened }
  }
}
