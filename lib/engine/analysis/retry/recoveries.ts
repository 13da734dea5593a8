/**
 * Finds the work of catch arms that a retry would forget. Say an arm cancelled a booking, and the retry goes back to
 * before the failure: the new run has the booking on record, and nothing of the cancellation.
 */
import { stepKindOf } from "../../../plan/stepKind.ts"
import type { WaitDetail } from "../../../store/entries.ts"
import { type History, lastAttempt, type RecordedPlan, type Step } from "../../../store/history.ts"
import { type Family, type RelatedRun, childRunNos } from "../../../store/queries/retry.ts"
import { firstOf } from "../../runtime/round/Round.ts"
import type { Fates } from "./Fates.ts"
import type { Recovery } from "./model.ts"

/** A step of the user's, or a child, that a node has begun. */
export interface BegunCall {
  readonly node: string
  readonly action: string
  /** A child has none. */
  readonly step: Step | undefined
}

export interface TimedRecovery extends Recovery {
  /** When it finished, if that is known. It cannot have undone what began later. */
  readonly endedAt: number
}

const isUsers = (action: string) => stepKindOf(action) === "user"

const childNodes = ({ awaited }: RelatedRun, round: number) =>
  awaited.flatMap((wait) => {
    const { node, subject = "" } = JSON.parse(wait.detail ?? "{}") as WaitDetail
    return wait.round === round && node !== undefined ? [{ node, action: subject, childNo: wait.childNo! }] : []
  })

export const begunCalls = (kin: RelatedRun, round: number): ReadonlyArray<BegunCall> => {
  const calls = new Map<string, BegunCall>()
  for (const { node, action } of childNodes(kin, round)) calls.set(node, { node, action, step: undefined })
  // A step stands for the children that it awaits.
  for (const step of kin.rounds.get(round)?.steps.values() ?? []) {
    const { action, parent } = firstOf(step)
    if (step.nodeId !== undefined && parent === undefined) calls.set(step.nodeId, { node: step.nodeId, action, step })
  }
  return [...calls.values()].filter(({ action }) => isUsers(action))
}

/** The position of a node, and of each node around it. */
function* lineOf({ nodes }: RecordedPlan, from: number | undefined): Generator<number> {
  for (let at = from; at !== undefined; at = nodes[at]!.parent) yield at
}

/** What one round has done in the catch arms that `isChosen` picks by their position. */
const inArms = (kin: RelatedRun, round: number, history: History, isChosen: (arm: number) => boolean) => {
  const { plan, opening, nodes } = history
  if (!plan?.nodes.some(({ role }) => role === "failure")) return []
  const positions = new Map(plan.ids.map((id, at) => [id, at]))
  const isInArm = ({ node }: BegunCall) =>
    [...lineOf(plan, positions.get(node))].some((at) => plan.nodes[at]!.role === "failure" && isChosen(at))
  const hasActed = ({ step }: BegunCall) => step?.attempts.some(({ state }) => state !== "cleared") ?? true

  // An arm that hands off has the whole next round for its work.
  const next = kin.rounds.get(round + 1)?.opening.flow
  const handoffs = plan.nodes.flatMap(({ mode, action }, at) =>
    mode === "handoff" && next !== undefined && action === next && nodes.get(plan.ids[at]!) !== "skipped"
      ? [{ node: plan.ids[at]!, action: next, step: undefined }]
      : []
  )
  return [...begunCalls(kin, round), ...handoffs]
    .filter((call) => hasActed(call) && isInArm(call))
    .map(({ node, action, step }): TimedRecovery => {
      const last = step && lastAttempt(step)
      const endedAt = last?.state === "outcome" ? last.at : Infinity
      return { action, seenAt: { runId: kin.run.id, flow: opening.flow, round, node }, endedAt }
    })
}

/** A run that is a retry may have kept a failure, and have ended before it did again what its arm had done. */
const leftByEarlierRun = (fates: Fates): ReadonlyArray<TimedRecovery> => {
  const { tree, impact, source } = fates
  const { before, round, run } = source
  const { history, address } = round
  const isCarried = (at: number) => history.carried.ids.has(fates.itemAt(at)?.id ?? "")
  return before.nodes.flatMap(({ role, parent }, arm) => {
    if (role !== "failure" || !impact.downstream.has(arm) || !history.opening.heritage) return []
    const tried = tree.children[parent!]![0]!
    const isKeptFailure = (at: number) => isCarried(at) && fates.hasFailedOnRecord(at)
    const inside = [...tree.within(arm)]
    const hasBegunHere = inside.flatMap((at) => fates.itemAt(at) ?? []).some(({ action }) => isUsers(action))
    if (hasBegunHere || ![...tree.within(tried)].some(isKeptFailure)) return []
    return inside.flatMap((at) => {
      const { action } = before.nodes[at]!
      if (action === undefined || !isUsers(action) || tree.children[at]!.length > 0) return []
      const seenAt = { runId: run.id, flow: history.opening.flow, round: address.ordinal, node: before.ids[at]! }
      return [{ action, seenAt, endedAt: Infinity }]
    })
  })
}

const inEveryArm = (kin: RelatedRun, afterRound: number) =>
  [...kin.rounds].flatMap(([round, history]) => (round > afterRound ? inArms(kin, round, history, () => true) : []))

/** In the retried round, in the later ones, and in the children that are not kept, at any depth. */
export const recoveriesInRun = (fates: Fates, family: Family): ReadonlyArray<TimedRecovery> => {
  const { run, round, record } = fates.source
  const { ordinal } = round.address
  const own = family.get(run.no)!
  const repeated = new Set(record.begun.flatMap((item) => (fates.isRepeated(item) ? [item.nodeId] : [])))
  const children = new Set([
    ...childNodes(own, ordinal).flatMap(({ node, childNo }) => (repeated.has(node) ? [childNo] : [])),
    ...own.awaited.flatMap((wait) => (wait.round > ordinal ? [wait.childNo!] : []))
  ])
  for (const no of children) for (const below of family.has(no) ? childRunNos(family.get(no)!) : []) children.add(below)
  return [
    ...inArms(own, ordinal, round.history, (arm) => fates.impact.downstream.has(arm)),
    ...leftByEarlierRun(fates),
    ...inEveryArm(own, ordinal),
    ...[...children].flatMap((no) => (family.has(no) ? inEveryArm(family.get(no)!, -1) : []))
  ]
}

/** What a parent did when the child that is retried, or a run above that, failed. */
export const recoveriesInParent = (
  parent: RelatedRun,
  round: number,
  childNo: number
): ReadonlyArray<TimedRecovery> => {
  const history = parent.rounds.get(round)
  const node = childNodes(parent, round).find((child) => child.childNo === childNo)?.node
  const plan = history?.plan
  if (!plan || node === undefined || !plan.ids.includes(node)) return []
  const line = [...lineOf(plan, plan.ids.indexOf(node))]
  const catches = new Set(line.flatMap((at) => (plan.nodes[at]!.role === "protected" ? [plan.nodes[at]!.parent] : [])))
  return inArms(parent, round, history, (arm) => catches.has(plan.nodes[arm]!.parent))
}
