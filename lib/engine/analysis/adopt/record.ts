/** What a round has begun and decided: the steps and children of its nodes, and the verdicts of its joins. */
import { type Moment, type Verdict, verdictName } from "../../../flow/interpreter/verdict.ts"
import { digestJson } from "../../../plan/digest.ts"
import { outermostKey } from "../../../store/carried.ts"
import type { RecordedCall } from "../../../store/entries.ts"
import { lastAttempt, type Step } from "../../../store/history.ts"
import type { ChildRun, StartedRun } from "../../../store/queries/adoption.ts"
import type { WaitState } from "../../../store/write/changes.ts"
import { isAcceptedAsDamaged } from "../../runtime/round/evidence.ts"
import { consentToRetry } from "../../runtime/step/retry.ts"
import { firstOf, mayHaveActed, type Round } from "../../runtime/round/Round.ts"
import { detailOf } from "../../runtime/round/Waits.ts"
import { isJoin } from "../lookAhead/PlanTree.ts"
import { append } from "./pairing.ts"

export interface DecidedJoin {
  readonly nodeId: string
  readonly kind: string
  readonly mode: string | undefined
  readonly verdict: Verdict
  readonly wait: WaitState
}

export interface Begun extends RecordedCall {
  /** What a person's choice calls it. */
  readonly ref: string
  /** It has none if an earlier adoption left it behind. */
  readonly nodeId: string | undefined
  readonly step: Step | undefined
  readonly nested: ReadonlyArray<Step>
  readonly childNo: number | undefined
  /** What a replay would give its node, if nothing more is to come of it. */
  readonly result: { readonly exit: string; readonly moment: Moment } | "damaged" | undefined
  /** The irreversible actions and the child flows that it has begun inside. Of other runs', those that the plan gains. */
  readonly inside: ReadonlyArray<string>
  /** The decided joins around it, innermost first, each with the name of the member that it is in. */
  readonly joins: ReadonlyMap<DecidedJoin, string>
  /** The outermost race that it has lost. */
  readonly lostIn: DecidedJoin | undefined
}

export const childIdsOf = ({ waits }: Round): ReadonlyArray<string> =>
  waits.all().flatMap(({ name }) => (name.startsWith("Child/") ? [name.slice("Child/".length)] : []))

/** Whether the user's code in this step may have been running at a time. */
export const wasUnderWay = (step: Step, at: number): boolean => {
  const [{ startedAt }, last] = [firstOf(step), lastAttempt(step)]
  return step.kind === "user" && startedAt <= at && (last.state !== "outcome" || at <= last.at)
}

/** Whether leaving it behind could repeat, or cut short, something that cannot be undone. */
export const isWeighty = ({ step, inside }: Begun): boolean => !step || mayHaveActed(step) || inside.length > 0

/** Every call with its key is this one step. */
export const isShared = ({ step }: Begun): boolean =>
  step !== undefined && firstOf(step).tier === "sealed" && firstOf(step).keyed === true

const resultOf = (round: Round, step: Step): Begun["result"] => {
  const last = lastAttempt(step)
  if (last.state !== "outcome") return undefined
  if (isAcceptedAsDamaged(round, last)) return "damaged"
  const { ok, retryAt, happened = [last.at, last.seq] as const } = last.data
  // A failure that has parked its run is tried again by a resume.
  const consent = round.waits.get(consentToRetry(last.data))
  const isFinal = ok || (retryAt === undefined && (consent?.state ?? "closed") === "closed")
  return isFinal ? { exit: last.exit!, moment: happened } : undefined
}

const decidedJoins = ({ history, waits }: Round) => {
  const { nodes, ids } = history.plan!
  const joins = new Map<number, DecidedJoin>()
  for (const [at, { kind, mode }] of nodes.entries()) {
    const wait = isJoin({ kind, mode }) ? waits.get(verdictName(ids[at]!)) : undefined
    if (!wait?.exit) continue
    joins.set(at, { nodeId: ids[at]!, kind, mode, wait, verdict: (JSON.parse(wait.exit) as { value: Verdict }).value })
  }
  return joins
}

/**
 * `children` holds the runs among `childIdsOf`. A child that was never admitted has not begun. Nothing records which
 * step began each of the `started` runs, so every step that can have counts as having done so.
 */
export const readRecord = (
  round: Round,
  children: ReadonlyMap<string, ChildRun>,
  started: ReadonlyArray<StartedRun> = [],
  childActs: ReadonlyMap<number, ReadonlyArray<string>> = new Map()
) => {
  const { history, waits } = round
  const plan = history.plan!
  const positions = new Map(plan.ids.map((id, at) => [id, at]))
  const joins = decidedJoins(round)
  const refs = new Set<string>()

  const placed = (id: string, node: string | undefined) => {
    const nodeId = node !== undefined && positions.has(node) && !refs.has(node) ? node : undefined
    refs.add(nodeId ?? id)
    const around = new Map<DecidedJoin, string>()
    for (let at = positions.get(nodeId ?? ""); at !== undefined && joins.size > 0; at = plan.nodes[at]!.parent) {
      const { parent = -1, name, role } = plan.nodes[at]!
      if (joins.has(parent)) around.set(joins.get(parent)!, name ?? role!)
    }
    // One that the run never came back to did not lose: the race was decided without it.
    const races = history.carried.ahead.has(id) ? [] : [...around]
    const lostIn = races.findLast(([join, member]) => join.kind === "Race" && !join.verdict.deciders.includes(member))
    return { id, ref: nodeId ?? id, nodeId, joins: around, lostIn: lostIn?.[0] }
  }

  const families = new Map<string, Array<Step>>()
  for (const step of history.steps.values()) append(families, outermostKey(history.steps, step.key), step)
  const actsOf = (no: number) => childActs.get(no) ?? []
  /** What the children that steps await are and have done. Those of steps that were left behind have no node. */
  const awaited = new Map<string | undefined, Array<string>>()
  const begun: Array<Begun> = []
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
  const order = ({ nodeId }: Begun) => positions.get(nodeId ?? "") ?? plan.nodes.length
  /** The actions and flows that the recorded plan calls at a node which has not begun. */
  const unbegun = new Set(plan.nodes.flatMap(({ action }, at) => (refs.has(plan.ids[at]!) ? [] : (action ?? []))))
  return { begun: begun.toSorted((a, b) => order(a) - order(b)), joins: [...joins.values()], positions, unbegun }
}

export type RoundRecord = ReturnType<typeof readRecord>
