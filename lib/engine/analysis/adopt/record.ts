/** What a round has begun and decided: the steps and children of its nodes, and the verdicts of its joins. */
import { always, type Moment, type Verdict, verdictName } from "../../../flow/interpreter/verdict.ts"
import { digestJson } from "../../../plan/digest.ts"
import { loopAction } from "../../../plan/itemIds.ts"
import { outermostKey } from "../../../store/carried.ts"
import { type PlanNode, type RecordedCall, waitReasons } from "../../../store/entries.ts"
import { lastAttempt, lineOf, type RecordedPlan, type Step } from "../../../store/history.ts"
import { loopIdentity, unfinishedOf } from "../../../store/loops/model.ts"
import { nodesOfItem } from "../../../store/loops/planned.ts"
import type { ChildRun, StartedRun } from "../../../store/queries/adoption.ts"
import { parseExit, parseSuccess } from "../../../store/records.ts"
import type { WaitState } from "../../../store/write/changes.ts"
import { voidExit } from "../../../store/write/completeWaits.ts"
import { asSeenBy } from "../../runtime/changedCode/editedSteps.ts"
import { isAcceptedAsDamaged } from "../../runtime/round/checkRecord.ts"
import { firstOf, type Loop, mayHaveActed, type Round } from "../../runtime/round/Round.ts"
import { detailOf } from "../../runtime/round/Waits.ts"
import { consentToRetry } from "../../runtime/step/retry.ts"
import { append } from "../../values/maps.ts"
import { isCall, isJoin, isRace } from "../lookAhead/nodeKinds.ts"

export interface DecidedJoin {
  readonly nodeId: string
  readonly kind: string
  readonly mode: string | undefined
  readonly verdict: Verdict
  readonly wait: WaitState
}

/** A loop that has begun. */
export interface BegunLoop extends Loop {
  /** The calls of its template, in the recorded plan. */
  readonly calls: ReadonlyArray<PlanNode>
  /** The record of which item's failure a catch or a race has gone on from. */
  readonly verdict: WaitState | undefined
}

/** A step, a child, or a whole loop, whose input is its list. */
export interface BegunWork extends RecordedCall {
  readonly loop?: BegunLoop
  /** The name by which a person's choice refers to it: its node id, or else its own id. */
  readonly ref: string
  /** It has none if an earlier adoption left it behind. */
  readonly nodeId: string | undefined
  readonly step: Step | undefined
  readonly nested: ReadonlyArray<Step>
  readonly childNo: number | undefined
  /** Its outcome, if that is final. */
  readonly result: { readonly exit: string; readonly moment: Moment } | "damaged" | undefined
  /**
   * The irreversible actions and child flows that it has begun inside. Of what other runs did for it, only those
   * actions are listed that the current plan has a new call to.
   */
  readonly inside: ReadonlyArray<string>
  /** The decided joins around it, innermost first, each with the name of the member that it is in. */
  readonly joins: ReadonlyMap<DecidedJoin, string>
  /** The outermost race that it has lost. */
  readonly lostIn: DecidedJoin | undefined
}

/** The outermost of these joins that is a race which the member named with it has lost. */
export const lostRaceAmong = (joins: Iterable<readonly [DecidedJoin, string]>): DecidedJoin | undefined =>
  [...joins].findLast(([join, member]) => isRace(join) && !join.verdict.deciders.includes(member))?.[0]

/** Its own step, if it is one, and all that were dispatched inside. */
export const stepsOf = ({ step, nested }: BegunWork): ReadonlyArray<Step> => (step ? [step, ...nested] : [])

export const hasFailed = ({ result, loop }: BegunWork): boolean =>
  typeof result === "object" && (loop ? loop.verdict !== undefined : parseExit(result.exit)._tag === "Failure")

export const childIdsOf = ({ waits }: Round): ReadonlyArray<string> =>
  waits.all().flatMap(({ name }) => (name.startsWith("Child/") ? [name.slice("Child/".length)] : []))

/** Whether the user's code in this step may have been running at a time. */
export const wasUnderWay = (step: Step, at: number): boolean => {
  const [{ startedAt }, last] = [firstOf(step), lastAttempt(step)]
  return step.kind === "user" && startedAt <= at && (last.state !== "outcome" || at <= last.at)
}

/** Whether leaving it behind could repeat, or cut short, something that cannot be undone. */
export const mayBeIrreversible = ({ step, child, inside }: BegunWork): boolean =>
  (step ? mayHaveActed(step) : child === true) || inside.length > 0

/** A sealed step with a key runs once, and every node that makes the same call shares its result. */
export const isShared = ({ step }: BegunWork): boolean =>
  step !== undefined && firstOf(step).tier === "sealed" && firstOf(step).keyed === true

const resultOf = (round: Round, step: Step): BegunWork["result"] => {
  const last = lastAttempt(step)
  if (last.state !== "outcome") return undefined
  if (isAcceptedAsDamaged(round, last)) return "damaged"
  const { ok, retryAt, happened = [last.at, last.seq] as const } = last.data
  // A failure that has parked its run is tried again by a resume.
  const consent = round.waits.get(consentToRetry(last.data))
  const isFinal = ok || (retryAt === undefined && (consent?.state ?? "closed") === "closed")
  return isFinal ? { exit: last.exit!, moment: happened } : undefined
}

const loopWork = ({ history, waits, top }: Round, loop: Loop) => {
  const { recorded } = loop
  const calls = nodesOfItem(history.plan!, recorded, 0).nodes.filter(isCall)
  // A failure that has parked its run is tried again by a resume.
  const mayBeResumed = top.waits.all().some(({ state, reason }) => state === "open" && reason === waitReasons.failure)
  const decided = waits.get(verdictName(recorded.id))
  const isComplete = unfinishedOf(recorded.total, recorded.progress).length === 0
  const verdict = decided?.exit && !isComplete && !mayBeResumed ? decided : undefined
  const grave = calls.filter(({ kind, tier }) => kind === "FlowCall" || tier === "irreversible")
  return {
    action: loopAction,
    inputDigest: recorded.digest,
    loop: { ...loop, calls, verdict },
    // Only a replay of its items gives its real result.
    result: isComplete || verdict ? { exit: voidExit, moment: always } : undefined,
    inside: recorded.total === 0 ? [] : [...new Set(grave.map(({ action }) => action!))]
  }
}

const decidedJoins = ({ waits }: Round, { nodes, ids }: RecordedPlan) => {
  const joins = new Map<number, DecidedJoin>()
  for (const [at, { kind, mode }] of nodes.entries()) {
    const wait = isJoin({ kind, mode }) ? waits.get(verdictName(ids[at]!)) : undefined
    if (!wait?.exit) continue
    joins.set(at, { nodeId: ids[at]!, kind, mode, wait, verdict: parseSuccess<Verdict>(wait.exit) })
  }
  return joins
}

/**
 * `children` are the runs named by `childIdsOf`, and `started` those that steps started without awaiting them. Nothing
 * records which step started one, so it counts for every step that was under way at the time. A rehearsal begins loops
 * and opens and closes their items, so for a rehearsed round give the `loops` as they were read.
 */
export const readBegunWork = (
  round: Round,
  children: ReadonlyMap<string, ChildRun>,
  started: ReadonlyArray<StartedRun> = [],
  irreversibleInChildren: ReadonlyMap<number, ReadonlyArray<string>> = new Map(),
  loops = round.loops
) => {
  const { history, waits } = round
  const plan = asSeenBy(round, history.plan!)
  const positions = new Map(plan.ids.map((id, at) => [id, at]))
  const joins = decidedJoins(round, plan)
  const refs = new Set<string>()

  const placed = (id: string, node: string | undefined) => {
    const nodeId = node !== undefined && positions.has(node) && !refs.has(node) ? node : undefined
    refs.add(nodeId ?? id)
    const around = new Map<DecidedJoin, string>()
    for (const at of joins.size > 0 ? lineOf(plan, positions.get(nodeId ?? "")) : []) {
      const { parent = -1, name, role } = plan.nodes[at]!
      if (joins.has(parent)) around.set(joins.get(parent)!, name ?? role!)
    }
    // A kept step that the run has not yet come to on its adopted plan took no part in the race, and so did not lose.
    const lostIn = history.carried.ahead.has(id) ? undefined : lostRaceAmong(around)
    return { id, ref: nodeId ?? id, nodeId, joins: around, lostIn }
  }

  const families = new Map<string, Array<Step>>()
  for (const step of history.steps.values()) append(families, outermostKey(history.steps, step.key), step)
  const actsOf = (no: number) => irreversibleInChildren.get(no) ?? []
  /** By node, the flows that its step has awaited and what those did. A step that was left behind has no node. */
  const awaited = new Map<string | undefined, Array<string>>()
  const begun: Array<BegunWork> = []
  for (const [id, { no, flow, payload }] of children) {
    const wait = waits.get(`Child/${id}`)!
    const { node } = detailOf(wait)
    if (node === undefined ? !history.carried.retired.has(id) : round.childAt.get(node) !== wait.name) {
      for (const name of [...(node === undefined ? [] : [flow]), ...actsOf(no)]) append(awaited, node, name)
      continue
    }
    const exit = wait.state === "done" ? round.childExits.get(no) : undefined
    const result = exit === undefined ? undefined : { exit, moment: [wait.settledAt!, wait.settledRank!] as const }
    const call = { action: flow, inputDigest: digestJson(JSON.parse(payload)), child: true } as const
    const inside = actsOf(no)
    begun.push({ ...placed(id, node), ...call, step: undefined, nested: [], childNo: no, result, inside })
  }
  for (const [key, family] of families) {
    const step = history.steps.get(key)!
    const { action, inputDigest } = firstOf(step)
    // A finalizer's steps and the clock of a flow's deadline belong to no node.
    if (step.nodeId === undefined && !history.carried.retired.has(key)) continue
    const nested = family.filter((other) => other !== step)
    const acts = nested.filter(mayHaveActed).map((other) => firstOf(other).action)
    const runs = started.flatMap(({ no, flow, createdAt }) =>
      wasUnderWay(step, createdAt) ? [flow, ...actsOf(no)] : []
    )
    const inside = [...new Set([...acts, ...runs, ...(awaited.get(step.nodeId) ?? [])])]
    const result = resultOf(round, step)
    begun.push({ ...placed(key, step.nodeId), action, inputDigest, step, nested, childNo: undefined, result, inside })
  }
  for (const [nodeId, loop] of loops) {
    const place = placed(loopIdentity(loop.recorded.no), nodeId)
    begun.push({ ...place, ...loopWork(round, loop), step: undefined, nested: [], childNo: undefined })
  }
  const order = ({ nodeId }: BegunWork) => positions.get(nodeId ?? "") ?? plan.nodes.length
  /** The actions and flows that the recorded plan calls at a node which has not begun. */
  const unbegun = new Set(plan.nodes.flatMap(({ action }, at) => (refs.has(plan.ids[at]!) ? [] : (action ?? []))))
  return { begun: begun.toSorted((a, b) => order(a) - order(b)), joins: [...joins.values()], positions, unbegun }
}

export type RoundRecord = ReturnType<typeof readBegunWork>
