/**
 * Which undos a round owes, and in what order. This reads the round's record and never its code, so the answer is the
 * same at every replay, after every deploy, and when the flow is not loaded at all.
 */
import { always, compareMoments, type Moment } from "../../../flow/interpreter/verdict.ts"
import type { NodeState, StoredPlan } from "../../../store/entries.ts"
import { nodeIds, type Step } from "../../../store/history.ts"
import { calleeAt } from "../round/inheritedKeys.ts"
import { hasSucceeded } from "../round/Nodes.ts"
import type { Round } from "../round/Round.ts"
import { type RecordedCall, recordedCalls } from "./recordedCalls.ts"

export interface RoundWork {
  readonly plan: StoredPlan
  readonly stateOf: (nodeId: string) => NodeState | undefined
  readonly calls: ReadonlyMap<string, RecordedCall>
}

export interface OwedUndo {
  /** The id of the `Undo` node. */
  readonly node: string
  /** The last action or flow that succeeded inside the node that it undoes. */
  readonly action: string | undefined
  /** The ids of the calls that have begun inside that node. */
  readonly calls: ReadonlyArray<string>
  /**
   * Say a step finishes during a cancel, so the `map` around it never runs. Only the code can tell whether that would
   * have succeeded, and such an undo is not certain.
   */
  readonly isCertain: boolean
}

/** What the record shows of one node. */
interface Progress {
  readonly maySucceed: boolean
  readonly hasBegun: boolean
  /** When the last thing inside it ended. */
  readonly moment: Moment
}

const later = (a: Moment, b: Moment) => (compareMoments(a, b) < 0 ? b : a)

/**
 * A child's end has a time and a rank, but no place in its parent's journal. Within one millisecond it goes after the
 * entry that it had to wait for and before the next, where children are in the order of their ranks.
 */
const placeChild = ([at, rank]: Moment, since: Moment): Moment =>
  later(since, [Math.max(at, since[0]), Math.floor(since[1]) + 1 - 1 / (rank + 2)])

const maySucceedWith = (kind: string, children: ReadonlyArray<Progress>): boolean => {
  const [first, ...rest] = children
  if (kind === "Race" || kind === "Catch") return children.some(({ maySucceed }) => maySucceed)
  if (kind !== "Branch") return kind !== "Fail" && children.every(({ maySucceed }) => maySucceed)
  const taken = rest.filter(({ hasBegun }) => hasBegun)
  return first!.maySucceed && (taken.length > 0 ? taken : rest).some(({ maySucceed }) => maySucceed)
}

export const hasUndos = (plan: StoredPlan | undefined): boolean =>
  plan?.nodes.some(({ kind }) => kind === "Undo") ?? false

/** `owed` is newest first. It is final only once a person has decided the `unknown` steps, and every child has ended. */
export const owedUndos = ({ plan, stateOf, calls }: RoundWork) => {
  const ids = nodeIds(plan)
  const children = plan.nodes.map((): Array<number> => [])
  for (const [at, { parent = -1, role }] of plan.nodes.entries()) if (role !== "undo") children[parent]?.push(at)
  const found: Array<OwedUndo & { readonly moment: Moment }> = []
  const unknown = new Set<Step>()
  /** The calls met so far, in the order of the plan. */
  const begun: Array<string> = []

  const noteUndo = (at: number, inside: ReadonlyArray<string>, { maySucceed, moment }: Progress) => {
    const source = ids[children[at]![0]!]!
    const isCertain = hasSucceeded(stateOf(source)) || calls.get(source)?.succeeds === "yes"
    const acted = inside.map((id) => calls.get(id)!).filter(({ succeeds }) => succeeds !== "no")
    if (!maySucceed || (!isCertain && acted.length === 0)) return
    for (const { step, succeeds } of acted) if (step && succeeds === "may") unknown.add(step)
    const action = (acted.findLast(({ step }) => (step?.kind ?? "user") === "user") ?? acted.at(-1))?.action
    found.push({ node: ids[at]!, action, calls: inside, isCertain, moment })
  }

  const visit = (at: number, since: Moment): Progress => {
    const [node, id, firstInside] = [plan.nodes[at]!, ids[at]!, begun.length]
    const [state, call] = [stateOf(id), calls.get(id)]
    if (call) {
      begun.push(id)
      const moment = call.step ? call.moment : placeChild(call.moment, since)
      return { maySucceed: call.succeeds !== "no", hasBegun: true, moment }
    }
    let moment = since
    const inside = children[at]!.map((child) => {
      const progress = visit(child, plan.nodes[child]!.role === "member" ? since : moment)
      // A loser that ends late does not make its race any later.
      if (node.kind !== "Race" || stateOf(ids[child]!) !== "skipped") moment = later(moment, progress.moment)
      return progress
    })
    const maySucceed =
      hasSucceeded(state) || (state !== "failed" && !calleeAt(node) && maySucceedWith(node.kind, inside))
    const hasBegun = (state ?? "skipped") !== "skipped" || inside.some((child) => child.hasBegun)
    if (node.kind === "Undo") noteUndo(at, begun.slice(firstInside), inside[0]!)
    return { maySucceed, hasBegun, moment }
  }

  visit(plan.nodes.length - 1, always)
  // Of two with the same moment, the one that is later in the plan, or around the other, is the newer.
  const owed: ReadonlyArray<OwedUndo> = found.toSorted((a, b) => compareMoments(a.moment, b.moment)).toReversed()
  return { owed, unknown: [...unknown] }
}

/** The work of a round that is in memory. No child's end is known here, so each may yet succeed. */
export const workOf = ({ nodes, history, waits }: Round): RoundWork | undefined => {
  const plan = nodes.plan ?? history.plan
  if (!hasUndos(plan)) return undefined
  const stateOf = (id: string) => {
    const recorded = history.nodes.get(id)
    return hasSucceeded(recorded) ? recorded : (nodes.stateOf(id) ?? recorded)
  }
  return { plan: plan!, stateOf, calls: recordedCalls(history.steps, waits.all(), new Map()) }
}

/** This round, if it may owe an undo as it ends. Otherwise the latest earlier one that may. */
export const latestRoundWithUndos = (round: Round): number | undefined => {
  const work = workOf(round)
  return work && owedUndos(work).owed.length > 0 ? round.address.ordinal : round.history.opening.undosIn
}
