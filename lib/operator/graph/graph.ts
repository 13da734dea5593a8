/** A round's plan with the state of each node. */
import * as Effect from "effect/Effect"
import type { Principal } from "../../auth/Principal.ts"
import { Refusal } from "../../engine/values/refusals.ts"
import { findChildNodes } from "../../store/queries/journal.ts"
import { findQuarantine, type RunRow } from "../../store/queries/runs.ts"
import { lastPlanRound } from "../../store/queries/undos.ts"
import { authorise } from "../access/permissions.ts"
import { present } from "../present.ts"
import { undecidedSteps } from "../run/quarantine.ts"
import { requireRun } from "../search/runList.ts"
import { nodeState, type ShownState, stepsByNode, wasInterrupted } from "./nodeStates.ts"
import { type KnownPlan, noPlan } from "./plans.ts"
import { damageNotice, type Focus, readRound, unsettled } from "./round.ts"
import { ownRoundOf, readUndoStates } from "./undoStates.ts"

const readShownRound = Effect.fnUntraced(function* (run: RunRow, ordinal: number, focus: Focus) {
  const read = yield* readRound(run, ordinal, focus)
  const held = read.ended ? [] : undecidedSteps(yield* findQuarantine(run.no))
  const round = { ...read, undecided: new Set(held.map((step) => step.key)), steps: stepsByNode(read.history) }
  const children = new Map((yield* findChildNodes(run.no, read.round)).map(({ node, id }) => [node, id]))
  const stateOf = (id: string) => nodeState(round, id, round.steps.get(id))
  const interrupted = [...round.steps].flatMap(([id, steps]) => (wasInterrupted(stateOf(id), steps) ? [id] : []))
  return {
    ...round,
    plan: read.history.plan ?? noPlan,
    children,
    stateOf,
    interrupted: new Set(interrupted)
  }
})

/** Opens a round, by default the latest. For a `node` inside an undo that has begun, it opens that undo's own round. */
export const openRound = Effect.fnUntraced(function* (
  principal: Principal,
  runId: string,
  ordinal: number | undefined,
  focus: Focus,
  node?: string
) {
  yield* authorise(principal, "read runs")
  const run = yield* requireRun(runId)
  const latest = lastPlanRound(run)
  if (ordinal !== undefined && ordinal > latest) {
    const message = `The run has no round ${ordinal}. Its latest is ${latest}.`
    return yield* new Refusal({ kind: "not_found", code: "round_not_found", message })
  }
  const ownRound = node === undefined ? undefined : yield* ownRoundOf(run, ordinal ?? latest, node)
  const ofUndo = ownRound === undefined ? undefined : yield* readShownRound(run, ownRound, focus)
  if (ofUndo?.plan.ids.includes(node!)) return { ...ofUndo, isUndo: true }
  const round = { ...(yield* readShownRound(run, ordinal ?? latest, focus)), isUndo: false }
  if (run.undoAfter === null || node !== undefined) return round
  const undos = yield* readUndoStates(run, round.round, round.plan.ids, (own) => readShownRound(run, own, unsettled))
  return {
    ...round,
    stateOf: (id: string) => undos.states.get(id) ?? round.stateOf(id),
    children: new Map([...round.children, ...undos.children]),
    interrupted: new Set([...round.interrupted, ...undos.skipped])
  }
})

type Drawable = Pick<KnownPlan, "nodes" | "edges" | "ids">

export const showNode = (plan: Drawable, position: number, state: ShownState, childId?: string) => {
  const { kind, action, parent, role, name, label, mode, tier } = plan.nodes[position]!
  const id = plan.ids[position]!
  return present({ id, kind, action, state, parent: plan.ids[parent ?? -1], role, name, label, mode, tier, childId })
}

export const showEdges = ({ edges, ids }: Drawable) =>
  edges.map(([from, to, reason]) => ({ from: ids[from]!, to: ids[to]!, reason }))

/** What a reply is drawn from. */
export const readGraph = Effect.fnUntraced(function* (principal: Principal, runId: string, ordinal?: number) {
  const opened = yield* openRound(principal, runId, ordinal, unsettled)
  const { round, flow, plan, stateOf, children, interrupted, damaged } = opened
  const about = present({ round, flow, damage: damaged ? damageNotice : undefined })
  return { about, plan, states: plan.ids.map(stateOf), children, interrupted }
})

export type ReadGraph = Effect.Success<ReturnType<typeof readGraph>>

export const getGraph = (principal: Principal, runId: string, ordinal?: number) =>
  Effect.map(readGraph(principal, runId, ordinal), ({ about, plan, states, children, interrupted }) => ({
    ...about,
    nodes: plan.ids.map((id, position) => ({
      ...showNode(plan, position, states[position]!, children.get(id)),
      ...(interrupted.has(id) && { interrupted: true })
    })),
    edges: showEdges(plan)
  }))
