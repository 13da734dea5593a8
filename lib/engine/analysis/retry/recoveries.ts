/**
 * Finds the work of catch arms that a retry would forget. Say an arm cancelled a booking, and the retry goes back to
 * before the failure: the new run has the booking on record, and nothing of the cancellation.
 */
import { loopAction } from "../../../plan/itemIds.ts"
import { undosAround } from "../../../plan/undoIds.ts"
import { type History, lastAttempt, lineOf, type Step } from "../../../store/history.ts"
import { locate } from "../../../store/loops/planned.ts"
import { childRunNos, type Family, type RelatedRun } from "../../../store/queries/retry.ts"
import { parseWaitDetail } from "../../../store/records.ts"
import { firstOf } from "../../runtime/round/Round.ts"
import type { BegunWork } from "../adopt/record.ts"
import { isFallbackArm, isHandoff, isProtected } from "../lookAhead/nodeKinds.ts"
import { isUsers } from "../recorded.ts"
import type { KeptLoops } from "./KeptLoops.ts"
import type { RetryPlan } from "./RetryPlan.ts"

/** A step of the user's, or a child, that a node has begun. */
export interface NodeWork {
  readonly node: string
  readonly action: string
  /** A child has none. */
  readonly step: Step | undefined
}

/** A step or a flow that began in the arm of a catch, and that the new run would know nothing of. */
export interface Recovery {
  readonly action: string
  readonly seenAt: { readonly runId: string; readonly flow: string; readonly round: number; readonly node: string }
  /** When it finished, if that is known. It cannot have undone what began later. */
  readonly endedAt: number
}

const childNodes = ({ awaited }: RelatedRun, round: number) =>
  awaited.flatMap((wait) => {
    const { node, subject = "" } = parseWaitDetail(wait.detail)
    return wait.round === round && node !== undefined ? [{ node, action: subject, childNo: wait.childNo! }] : []
  })

export const begunCalls = (related: RelatedRun, round: number): ReadonlyArray<NodeWork> => {
  const calls = new Map<string, NodeWork>()
  for (const { node, action } of childNodes(related, round)) calls.set(node, { node, action, step: undefined })
  // If a step awaits children, the step is listed and they are not.
  for (const step of related.rounds.get(round)?.steps.values() ?? []) {
    const { action, parent } = firstOf(step)
    if (step.nodeId !== undefined && parent === undefined) calls.set(step.nodeId, { node: step.nodeId, action, step })
  }
  for (const { id: node } of related.rounds.get(round)?.loops.values() ?? []) {
    calls.set(node, { node, action: loopAction, step: undefined })
  }
  return [...calls.values()].filter(isUsers)
}

/** What one round has done in the catch arms that `isChosen` picks by their position. */
const inArms = (
  related: RelatedRun,
  round: number,
  history: History,
  isChosen: (arm: number, node: string) => boolean
) => {
  const { plan, opening, nodes } = history
  if (!plan?.nodes.some(isFallbackArm)) return []
  const isInArm = ({ node }: NodeWork) =>
    [...lineOf(plan, locate(plan, node).position)].some((at) => isFallbackArm(plan.nodes[at]!) && isChosen(at, node))
  const hasActed = ({ step }: NodeWork) => step?.attempts.some(({ state }) => state !== "cleared") ?? true

  // If an arm hands off, the whole next round is its work.
  const next = related.rounds.get(round + 1)?.opening.flow
  const handoffs = plan.nodes.flatMap((node, at) =>
    isHandoff(node) && next !== undefined && node.action === next && nodes.get(plan.ids[at]!) !== "skipped"
      ? [{ node: plan.ids[at]!, action: next, step: undefined }]
      : []
  )
  return [...begunCalls(related, round), ...handoffs]
    .filter((call) => hasActed(call) && isInArm(call))
    .map(({ node, action, step }): Recovery => {
      const last = step && lastAttempt(step)
      const endedAt = last?.state === "outcome" ? last.at : Infinity
      return { action, seenAt: { runId: related.run.id, flow: opening.flow, round, node }, endedAt }
    })
}

/**
 * Say this run is itself a retry. It kept a failure, and ended before it came to the catch arm. The run before it may
 * have run that arm all the same, so every step of the arm counts.
 */
const leftByEarlierRun = (retryPlan: RetryPlan): ReadonlyArray<Recovery> => {
  const { tree, impact, source } = retryPlan
  const { before, round, run } = source
  const { history, address } = round
  const isKeptFailure = (item: BegunWork) => history.carried.ids.has(item.id) && retryPlan.failures.has(item)
  return before.nodes.flatMap((node, arm) => {
    if (!isFallbackArm(node) || !impact.downstream.has(arm) || !history.opening.heritage) return []
    const tried = tree.children[node.parent!]![0]!
    const hasBegunHere = retryPlan.itemsWithin(arm).some(isUsers)
    if (hasBegunHere || !retryPlan.itemsWithin(tried).some(isKeptFailure)) return []
    return [...tree.within(arm)].flatMap((at) => {
      const { action } = before.nodes[at]!
      if (action === undefined || !isUsers({ action }) || tree.children[at]!.length > 0) return []
      const seenAt = { runId: run.id, flow: history.opening.flow, round: address.ordinal, node: before.ids[at]! }
      return [{ action, seenAt, endedAt: Infinity }]
    })
  })
}

const inEveryArm = (related: RelatedRun, afterRound: number) =>
  [...related.rounds].flatMap(([round, history]) =>
    round > afterRound ? inArms(related, round, history, () => true) : []
  )

/** In the retried round, in the later ones, and in the children that are not kept, at any depth. */
export const recoveriesInRun = (kept: KeptLoops, family: Family): ReadonlyArray<Recovery> => {
  const retryPlan = kept.top
  const { run, round } = retryPlan.source
  const { ordinal } = round.address
  const own = family.get(run.no)!
  const repeated = new Set(
    kept.plans.flatMap((plan) =>
      plan.source.record.begun.flatMap((item) => (plan.isRepeated(item) ? [item.nodeId] : []))
    )
  )
  const isForgotten = (arm: number, node: string) => (kept.workAt(node)?.[0] ?? retryPlan).impact.downstream.has(arm)
  const children = new Set([
    ...childNodes(own, ordinal).flatMap(({ node, childNo }) => (repeated.has(node) ? [childNo] : [])),
    ...own.awaited.flatMap((wait) => (wait.round > ordinal ? [wait.childNo!] : []))
  ])
  for (const no of children) for (const below of family.has(no) ? childRunNos(family.get(no)!) : []) children.add(below)
  return [
    ...inArms(own, ordinal, round.history, isForgotten),
    ...leftByEarlierRun(retryPlan),
    ...inEveryArm(own, ordinal),
    ...[...children].flatMap((no) => (family.has(no) ? inEveryArm(family.get(no)!, -1) : []))
  ]
}

/** What a parent did when the child that is retried, or a run above that, failed. */
export const recoveriesInParent = (parent: RelatedRun, round: number, childNo: number): ReadonlyArray<Recovery> => {
  const history = parent.rounds.get(round)
  const node = childNodes(parent, round).find((child) => child.childNo === childNo)?.node
  const plan = history?.plan
  if (!plan || node === undefined || locate(plan, node).position === undefined) return []
  const line = [...lineOf(plan, locate(plan, node).position)]
  const catches = new Set(line.flatMap((at) => (isProtected(plan.nodes[at]!) ? [plan.nodes[at]!.parent] : [])))
  return inArms(parent, round, history, (arm) => catches.has(plan.nodes[arm]!.parent))
}

/** The undos with which a parent has taken back the child that is retried, or a run above that. */
export const undosInParent = (parent: RelatedRun, round: number, childNo: number): ReadonlyArray<Recovery> => {
  const { node = "" } = childNodes(parent, round).find((child) => child.childNo === childNo) ?? {}
  const around = undosAround(node)
  const { id: runId, flow } = parent.run
  return parent.undos
    .filter((undo) => undo.round === round && around.includes(undo.node))
    .map((undo) => ({
      action: undo.undoAction ?? flow,
      seenAt: { runId, flow, round, node: undo.node },
      endedAt: Infinity
    }))
}
