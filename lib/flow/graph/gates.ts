/**
 * What waits for the producer of a `bindPlanned`. All of the continuation does, with one exception: a member of an
 * `all` starts at once if it has only sealed steps, does not read the result, and the producer asks nobody.
 */
import { stepKindOf } from "../../plan/stepKind.ts"

/** What the rule needs to know of a plan, so that it serves a built graph, a stored plan and the console alike. */
export interface PlanView<N> {
  readonly childrenOf: (node: N) => ReadonlyArray<N>
  readonly readsOf: (node: N) => ReadonlyArray<N>
  readonly describe: (node: N) => {
    readonly kind: string
    readonly mode?: string | undefined
    readonly action?: string | undefined
    readonly tier?: string | undefined
  }
}

export interface Gating<N> {
  /** No part of these begins until the producer has succeeded. */
  readonly waiting: ReadonlyArray<N>
  /** The members of an `all` that do not wait for it. */
  readonly early: ReadonlyArray<N>
}

/** These begin with their first child, so an `all` in that place is the first thing that the continuation does. */
const wrappers: ReadonlySet<string> = new Set(["Map", "AndThen", "Branch", "Catch"])

/** A node and everything beneath it. */
export function* subtreeOf<N>(top: N, { childrenOf }: Pick<PlanView<N>, "childrenOf">): Generator<N> {
  for (const stack = [top]; stack.length > 0;) {
    const node = stack.pop()!
    yield node
    for (const child of childrenOf(node)) stack.push(child)
  }
}

/** Divides the continuation of a `bindPlanned` into what waits for its producer and what does not. */
export const gatingOf = <N>(producer: N, continuation: N, view: PlanView<N>): Gating<N> => {
  const { childrenOf, readsOf, describe } = view
  const contains = (top: N, test: (node: N) => boolean) => {
    for (const node of subtreeOf(top, view)) if (test(node)) return true
    return false
  }
  // Another run's plan is not known here, so it may hold a question.
  const mayAsk = (node: N) => {
    const { kind, mode, action } = describe(node)
    return kind === "FlowCall" ? mode !== "inline" : kind === "ActionCall" && stepKindOf(action) === "question"
  }
  const mustWait = (node: N) => {
    const { kind, tier } = describe(node)
    return (
      mayAsk(node) ||
      kind === "ForEach" ||
      (kind === "ActionCall" && tier !== "sealed") ||
      readsOf(node).includes(producer)
    )
  }

  const waiting: Array<N> = []
  const early: Array<N> = []
  const divide = (node: N): void => {
    const { kind } = describe(node)
    const [waitingBefore, earlyBefore] = [waiting.length, early.length]
    for (const [position, child] of (kind === "All" || wrappers.has(kind) ? childrenOf(node) : []).entries()) {
      if (kind === "All" && !contains(child, mustWait)) early.push(child)
      else if (kind === "All" || position === 0) divide(child)
      else waiting.push(child)
    }
    // With nothing early inside it, it waits as a whole.
    if (early.length === earlyBefore) waiting.splice(waitingBefore, Infinity, node)
  }
  divide(continuation)
  return early.length > 0 && contains(producer, mayAsk) ? { waiting: [continuation], early: [] } : { waiting, early }
}

/** For each node of a whole plan that waits for `bindPlanned` producers, those producers. */
export const gatesIn = <N>(nodes: Iterable<N>, view: PlanView<N>): ReadonlyMap<N, ReadonlyArray<N>> => {
  const gates = new Map<N, ReadonlyArray<N>>()
  for (const bind of nodes) {
    if (view.describe(bind).mode !== "bind") continue
    const [producer, continuation] = view.childrenOf(bind)
    if (producer === undefined || continuation === undefined) continue
    for (const node of gatingOf(producer, continuation, view).waiting) {
      gates.set(node, [...(gates.get(node) ?? []), producer])
    }
  }
  return gates
}
