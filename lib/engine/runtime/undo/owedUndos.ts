/**
 * Which undos a round owes, and in what order. This reads the round's record and never its code, so the answer is the
 * same at every replay, after every deploy, and when the flow is not loaded at all.
 */
import { always, compareMoments, type Moment } from "../../../flow/interpreter/verdict.ts"
import { itemId } from "../../../plan/itemIds.ts"
import { stepKindOf } from "../../../plan/stepKind.ts"
import type { NodeState, PlanNode, StoredPlan } from "../../../store/entries.ts"
import type { Step } from "../../../store/history.ts"
import type { LoopData } from "../../../store/loops/model.ts"
import { calleeAt } from "../round/inheritedKeys.ts"
import { hasSucceeded } from "../round/Nodes.ts"
import type { Round } from "../round/Round.ts"
import { type RecordedCall, recordedCalls } from "./recordedCalls.ts"

export interface RoundWork {
  readonly plan: StoredPlan
  readonly stateOf: (nodeId: string) => NodeState | undefined
  readonly calls: ReadonlyMap<string, RecordedCall>
  /** The loops that have begun, by their address. */
  readonly loops: ReadonlyMap<string, LoopData>
}

export interface OwedUndo {
  /** The address of the `Undo` node. */
  readonly node: string
  /** The last action or flow that succeeded inside the node that it undoes. */
  readonly action: string | undefined
  /** The first action or flow that the undo calls. */
  readonly undoAction: string | undefined
  /** The addresses of the calls and the loops that have begun inside that node. */
  readonly calls: ReadonlyArray<string>
  /** How many undos inside it are around the very same calls. */
  readonly depth: number
  /**
   * Say a step finishes during a cancel, so the `map` around it never runs. Only the code can tell whether that would
   * have succeeded, and such an undo is not certain.
   */
  readonly isCertain: boolean
}

/** What the record shows of one node. */
interface Progress {
  readonly hasSucceeded: boolean
  readonly maySucceed: boolean
  readonly hasBegun: boolean
  /** A step inside it failed in doubt, so a person's decision counts for more than the failure on record. */
  readonly hasFailedInDoubt: boolean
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

const maySucceedWith = ({ kind, mode }: PlanNode, children: ReadonlyArray<Progress>): boolean => {
  const [first, ...rest] = children
  if (kind === "Race" || kind === "Catch") return children.some(({ maySucceed }) => maySucceed)
  if (mode === "collect") return first!.maySucceed && rest.every(({ hasBegun, maySucceed }) => hasBegun || maySucceed)
  if (kind !== "Branch") return kind !== "Fail" && children.every(({ maySucceed }) => maySucceed)
  const taken = rest.filter(({ hasBegun }) => hasBegun)
  return first!.maySucceed && (taken.length > 0 ? taken : rest).some(({ maySucceed }) => maySucceed)
}

/** `owed` is newest first. It is final only once a person has decided the `unknown` steps, and every child has ended. */
export const owedUndos = ({ plan, stateOf, calls, loops }: RoundWork) => {
  const children = plan.nodes.map((): Array<number> => [])
  for (const [at, { parent = -1, role }] of plan.nodes.entries()) if (role !== "undo") children[parent]?.push(at)
  const found: Array<OwedUndo & { readonly moment: Moment }> = []
  const unknown = new Set<Step>()
  /** The calls met so far, in the order of the plan. */
  const met: Array<RecordedCall> = []
  /** The addresses of those calls. A loop that is over stands for all of its items' calls. */
  const addresses: Array<string> = []

  /** The actions of the nodes met so far that were given the result of another node's step, by its key. */
  const sharers: Array<{ readonly id: string; readonly action: string }> = []

  const noteUndo = (
    at: number,
    node: string,
    inside: ReadonlyArray<RecordedCall>,
    own: ReadonlyArray<string>,
    done: Progress
  ) => {
    const acted = inside.filter(({ succeeds }) => succeeds !== "no")
    if (!done.maySucceed || (!done.hasSucceeded && acted.length === 0)) return
    for (const { step, succeeds } of acted) if (step && succeeds === "may") unknown.add(step)
    const sharer = sharers.at(-1)?.id.startsWith(`${node}.`) ? sharers.at(-1) : undefined
    const action = (acted.findLast(({ step }) => (step?.kind ?? "user") === "user") ?? sharer ?? acted.at(-1))?.action
    const inner = found.at(-1)
    const isAround = inner?.node.startsWith(`${node}.`) && inner.calls.length === own.length
    const depth = isAround ? inner!.depth + 1 : 0
    // The undo's own nodes lie between the node that it undoes and their parent.
    const callees = plan.nodes.slice(children[at]![0]! + 1, at).flatMap((planned) => calleeAt(planned)?.action ?? [])
    const undoAction = callees.find((name) => stepKindOf(name) === "user") ?? callees[0]
    found.push({ node, action, undoAction, calls: own, depth, isCertain: done.hasSucceeded, moment: done.moment })
  }

  const visitItems = (template: number, loop: string, since: Moment): ReadonlyArray<Progress> => {
    const before = addresses.length
    const items = Array.from({ length: loops.get(loop)?.total ?? 0 }, (_, index) =>
      visit(template, itemId(loop, index), since)
    )
    addresses.length = before
    if (loops.has(loop)) addresses.push(loop)
    return items
  }

  const visit = (at: number, id: string, since: Moment): Progress => {
    const [node, state, call] = [plan.nodes[at]!, stateOf(id), calls.get(id)]
    if (call) {
      met.push(call)
      addresses.push(id)
      const moment = call.step ? call.moment : placeChild(call.moment, since)
      const maySucceed = call.succeeds !== "no"
      const hasFailedInDoubt = call.step !== undefined && maySucceed && state === "failed"
      return { maySucceed, hasSucceeded: call.succeeds === "yes", hasBegun: true, hasFailedInDoubt, moment }
    }
    if (node.kind === "ActionCall" && hasSucceeded(state)) sharers.push({ id, action: node.action! })
    const [firstMet, firstAddress] = [met.length, addresses.length]
    let moment = since
    const inside = children[at]!.flatMap((child) => {
      const { role, segment } = plan.nodes[child]!
      const parts =
        role === "each"
          ? visitItems(child, id, moment)
          : [visit(child, id + segment, role === "member" ? since : moment)]
      // A loser that ends late does not make its race any later.
      const hasLost = node.kind === "Race" && stateOf(id + segment) === "skipped"
      for (const part of hasLost ? [] : parts) moment = later(moment, part.moment)
      return parts
    })
    if (node.kind === "Undo") noteUndo(at, id, met.slice(firstMet), addresses.slice(firstAddress), inside[0]!)
    const isDone = hasSucceeded(state) || (node.kind === "Undo" && inside[0]!.hasSucceeded)
    const hasFailedInDoubt = inside.some((part) => part.hasFailedInDoubt)
    const hasFailed = state === "failed" && !hasFailedInDoubt
    return {
      hasSucceeded: isDone,
      hasFailedInDoubt,
      maySucceed: isDone || (!hasFailed && !calleeAt(node) && maySucceedWith(node, inside)),
      hasBegun: (state ?? "skipped") !== "skipped" || inside.some(({ hasBegun }) => hasBegun),
      moment
    }
  }

  visit(plan.nodes.length - 1, plan.nodes.at(-1)!.segment, always)
  // Of two with the same moment, the one that is later in the plan, or around the other, is the newer.
  const owed: ReadonlyArray<OwedUndo> = found.toSorted((a, b) => compareMoments(a.moment, b.moment)).toReversed()
  return { owed, unknown: [...unknown] }
}

export const hasUndos = (plan: StoredPlan | undefined): plan is StoredPlan =>
  plan?.nodes.some(({ kind }) => kind === "Undo") ?? false

/** Whether a round that is in memory may owe an undo. No child's end is known here, so each may yet succeed. */
const mayOweUndo = ({ nodes, history, waits, loops }: Round): boolean => {
  const plan = nodes.plan ?? history.plan
  if (!hasUndos(plan)) return false
  // The finished items of a loop are not in memory.
  if ([...loops.values()].some(({ recorded }) => recorded.total > 0)) return true
  const stateOf = (id: string) => {
    const recorded = history.nodes.get(id)
    return hasSucceeded(recorded) ? recorded : (nodes.stateOf(id) ?? recorded)
  }
  const calls = recordedCalls(history.steps, waits.all(), new Map())
  return owedUndos({ plan, stateOf, calls, loops: new Map() }).owed.length > 0
}

/** This round, if it may owe an undo as it ends. Otherwise the latest earlier one that may. */
export const latestRoundWithUndos = (round: Round): number | undefined =>
  mayOweUndo(round) ? round.address.ordinal : round.history.opening.undosIn
