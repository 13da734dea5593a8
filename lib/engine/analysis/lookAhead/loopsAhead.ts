/** How a loop would end, and how many of its items would begin before the run next waits. */
import type { GraphNode } from "../../../flow/graph/model.ts"
import type { LoopAst } from "../../../flow/graph/loops.ts"
import { any, both, certain, either, impossible, type Likelihood, likelihood, may, never, will } from "./likelihood.ts"
import { loopAround } from "./nodeKinds.ts"
import type { Prediction } from "./prediction.ts"

/** How far a loop has come. The numbers are missing while its list is not known. */
export interface LoopSoFar {
  readonly total: number | undefined
  readonly unbegun: number | undefined
  /** How each of its open items would end. */
  readonly open: ReadonlyArray<Prediction>
}

/** Items, or calls in them, that are equally likely to begin. `times` is missing if their number is not known. */
export interface Share {
  readonly begins: Likelihood
  readonly times: number | undefined
}

export interface LoopPrediction extends LoopSoFar {
  readonly ending: Prediction
  /** Of the items that have yet to begin. */
  readonly shares: ReadonlyArray<Share>
}

/** `item` is how one would end that has yet to begin. An item that waits keeps its place, and so holds another back. */
export const predictItems = (loop: GraphNode, soFar: LoopSoFar, item: Prediction): LoopPrediction => {
  const { mode, concurrency } = loop.ast as LoopAst
  const { unbegun, open } = soFar
  const ends = ({ succeeds, fails }: Prediction) => (mode === "fail" ? succeeds : any(succeeds, fails))
  const failure = (items: ReadonlyArray<Prediction>) =>
    mode === "fail" ? items.map(({ fails }) => fails).reduce(any, impossible) : impossible
  if (unbegun === undefined) {
    const ending = { succeeds: either(certain, ends(item)), fails: either(impossible, failure([item])) }
    return { ...soFar, ending, shares: [{ begins: likelihood(may), times: undefined }] }
  }

  const isFailing = failure(open).now === will
  const beginning = (grade: number) => {
    const places = Number(concurrency) - open.filter((one) => ends(one).now < grade).length
    if (isFailing || places <= 0) return 0
    return ends(item).now >= grade ? unbegun : Math.min(unbegun, places)
  }
  // A step of an item may fail the loop before the next item begins.
  const isSure = failure(open).now < may
  const [sure, possible] = [isSure ? beginning(will) : 0, beginning(may)]
  const shares = [
    { begins: certain, times: sure },
    { begins: likelihood(may, isSure ? will : may), times: possible - sure },
    { begins: likelihood(never, isFailing ? never : will), times: unbegun - possible }
  ].filter(({ times }) => times > 0)
  const fresh = shares.map(({ begins }) => ({ succeeds: both(begins, item.succeeds), fails: both(begins, item.fails) }))
  const all = [...open, ...fresh]
  return { ...soFar, shares, ending: { succeeds: all.map(ends).reduce(both, certain), fails: failure(all) } }
}

/** For a node of a template, its copies in the items that have yet to begin. Any other node is there once. */
export const sharesOf = (
  node: GraphNode,
  loops: ReadonlyMap<GraphNode, LoopPrediction>,
  root: GraphNode
): ReadonlyArray<Share> => {
  const loop = loopAround(node)
  if (!loop || loop.index > root.index) return [{ begins: certain, times: 1 }]
  return sharesOf(loop, loops, root).flatMap((outer) =>
    (loops.get(loop)?.shares ?? []).map(({ begins, times }) => ({
      begins: both(outer.begins, begins),
      times: times === undefined || outer.times === undefined ? undefined : times * outer.times
    }))
  )
}
