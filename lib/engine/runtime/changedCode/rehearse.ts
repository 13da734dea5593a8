/** Replays a round on the code that is loaded now, with nothing dispatched or written, to see if it fits the record. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { isSuspension } from "../../../flow/Flow/suspension.ts"
import type { NodeState, PlanNode } from "../../../store/entries.ts"
import type { RecordedPlan } from "../../../store/history.ts"
import { nodesOfItem } from "../../../store/loops/planned.ts"
import type { StoredRound } from "../../../store/Reader.ts"
import { AttemptEvidenceQuarantined } from "../../values/errors.ts"
import type { Registration } from "../code/Registry.ts"
import type { Environment } from "../Environment.ts"
import { mayBeUnreached } from "../round/carried.ts"
import { cutOffWork, isCutOff } from "../round/cutOff.ts"
import { hasSucceeded } from "../round/Nodes.ts"
import { planChanged, type QuarantineReason, type Round, type RoundAddress, stepRef } from "../round/Round.ts"
import { unsafeEdit } from "./editedSteps.ts"
import { movedOut } from "./movedOut.ts"
import { replay } from "./replay.ts"

type StateOf = (nodeId: string) => NodeState | undefined

const isEntered = (state: NodeState | undefined) => state !== undefined && state !== "skipped"

/** Which way a branch or a catch went, if it has been decided. */
const wayOf = (kind: string, id: string, stateOf: StateOf): string | undefined => {
  if (kind === "Branch") {
    const [then, otherwise] = [stateOf(`${id}.then`) === "skipped", stateOf(`${id}.else`) === "skipped"]
    return then === otherwise ? undefined : then ? "else" : "then"
  }
  if (kind !== "Catch") return undefined
  if (isEntered(stateOf(`${id}.failure`))) return "recovered"
  return hasSucceeded(stateOf(`${id}.protected`)) ? "succeeded" : undefined
}

export const changedDecision = (
  { history, nodes }: Round,
  recorded: Pick<RecordedPlan, "nodes" | "ids">
): string | undefined => {
  const now: StateOf = (id) => nodes.stateOf(id)
  for (const [position, { kind }] of recorded.nodes.entries()) {
    const id = recorded.ids[position]!
    const [was, is] = [wayOf(kind, id, (node) => history.nodes.get(node)), wayOf(kind, id, now)]
    if (was && is && was !== is) return `A decision that the run has made would now go the other way, at ${id}.`
    const noLongerDecides = was !== undefined && is === undefined && now(id) === "failed"
    if (noLongerDecides || (hasSucceeded(history.nodes.get(id)) && now(id) === "failed")) {
      return `A part of the plan that the run has passed would now fail, at ${id}.`
    }
  }
  return undefined
}

/**
 * Release 0.1.0 began every member of an `all` ahead of the producer of its `bindPlanned`, and a replay no longer does.
 * This tells whether the node at a position waits for a producer that had not succeeded in the record either.
 */
const beganEarly = ({ nodes, history, item }: Round): ((position: number) => boolean) => {
  if (item) return () => false
  const { nodes: planned, edges } = nodes.plan!
  const unfinished = new Set(
    history.plan?.ids.flatMap((id) => (hasSucceeded(history.nodes.get(id)) ? [] : [nodes.positionOf(id)]))
  )
  const isProducer = (at: number) => planned[at]!.role === "first" && planned[planned[at]!.parent!]!.mode === "bind"
  const isOpen = (at: number) => unfinished.has(at) && !hasSucceeded(nodes.seen[at])
  const gated = new Set(edges.flatMap(([from, to]) => (isProducer(from) && isOpen(from) ? [to] : [])))
  return (position) => gated.has(position) && nodes.seen[position] === undefined
}

/** Another node may now have the address of one that has begun, and its being cut short says nothing of that one. */
type IsSame = (node: PlanNode) => boolean

/** Tells which begun nodes a replay need not reach: the losers of a join, and those cut short when the round ended. */
const leftOut = (round: Round, hasEnded: boolean) => {
  const { nodes } = round
  const isStillGated = beganEarly(round)
  const planned = nodes.plan!.nodes
  const hasFailedChild = new Set(nodes.seen.flatMap((state, at) => (state === "failed" ? [planned[at]!.parent] : [])))
  const failsItself = (at: number) => nodes.seen[at] === "failed" && !hasFailedChild.has(at)
  const hasLost = (at: number) => nodes.seenAt(at) === "skipped" && planned[planned[at]!.parent ?? -1]?.kind === "Race"
  return (nodeId: string, isSame: IsSame) => {
    const line = [...nodes.lineOf(nodeId)]
    if (line.length === 0 || !isSame(planned[line[0]!]!)) return false
    return (hasEnded && !line.some(failsItself)) || line.some(hasLost) || line.some(isStillGated)
  }
}

const unreached = (round: Round, hasEnded: boolean): QuarantineReason | undefined => {
  let isCutShort: ReturnType<typeof leftOut> | undefined
  const isLeftOut = (nodeId: string, isSame: IsSame) =>
    (isCutShort ??= leftOut(round, hasEnded))(nodeId, isSame) ||
    mayBeUnreached(round, nodeId) ||
    isCutOff(round, nodeId)
  const steps = [...round.stepAt]
    .filter(
      ([nodeId, step]) =>
        !round.reached.has(step.key) && !isLeftOut(nodeId, ({ action }) => action === stepRef(step).action)
    )
    .map(([, step]) => stepRef(step))
  if (steps[0]) {
    const message = `The step "${steps[0].action}" has begun, but the plan no longer comes to it at the same place.`
    return planChanged(message, steps.slice(0, 100))
  }
  for (const [nodeId, name] of round.childAt) {
    if (round.reached.has(name) || isLeftOut(nodeId, ({ mode }) => mode === "child")) continue
    const message = `A child flow has begun at ${nodeId}, but the plan no longer comes to it there.`
    return planChanged(message)
  }
  for (const [nodeId, { isReached, recorded }] of round.loops) {
    if (isReached || recorded.total === 0 || isLeftOut(nodeId, ({ kind }) => kind === "ForEach")) continue
    return planChanged(`A loop has begun at ${nodeId}, but the plan no longer comes to it there.`)
  }
  return undefined
}

/** A step whose damage has been accepted fails now, so what came after it is rightly not reached. */
export const failsOnDamage = (exit: Exit.Exit<unknown, unknown>): boolean =>
  Exit.isFailure(exit) && Cause.squash(exit.cause) instanceof AttemptEvidenceQuarantined

/** How a round or an item that has been replayed differs from its record, with the open items that the replay entered. */
export const misfitOf = (round: Round, hasEnded: boolean): QuarantineReason | undefined => {
  for (const replayed of round.withItems()) {
    const { history, nodes, item } = replayed
    if (!history.plan || !nodes.plan) continue
    const recorded = item ? nodesOfItem(history.plan, item.loop.recorded, item.index) : history.plan
    const message = changedDecision(replayed, recorded)
    const hasFailed = item !== undefined && nodes.seen.at(-1) === "failed"
    const misfit = message
      ? planChanged(message)
      : (cutOffWork(replayed) ?? unreached(replayed, hasEnded || hasFailed || replayed.isAbandonedItem))
    if (misfit) return misfit
  }
  return undefined
}

export const rehearse = Effect.fnUntraced(function* (
  env: Environment,
  address: RoundAddress,
  stored: StoredRound,
  registration: Registration,
  { isPreview = false } = {}
) {
  const { round, call, exit } = yield* replay(env, address, stored, registration, { checksFit: true, isPreview })
  const broken = call.brokenCode(exit)
  const { plan } = round.history
  if (round.quarantine || broken || !plan || failsOnDamage(exit)) return { round, broken, quarantine: round.quarantine }
  const quarantine =
    misfitOf(round, !isSuspension(call.instance, exit)) ??
    unsafeEdit(round, plan) ??
    (yield* Effect.promise(() => movedOut(round)))
  return { round, broken, quarantine }
})
