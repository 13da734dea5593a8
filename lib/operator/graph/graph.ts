/** A round's plan with the state of each node. */
import * as Effect from "effect/Effect"
import type { Principal } from "../../auth/Principal.ts"
import { Refusal } from "../../engine/values/refusals.ts"
import { findChildNodes } from "../../store/queries/journal.ts"
import { findQuarantine, type RunRow } from "../../store/queries/runs.ts"
import { lastPlanRound } from "../../store/queries/undos.ts"
import { authorise } from "../access/permissions.ts"
import { addressesWith, drawLoops } from "../loops/drawing.ts"
import { Loops, placeOf } from "../loops/Loops.ts"
import { present } from "../present.ts"
import { undecidedSteps } from "../run/quarantine.ts"
import { requireRun } from "../search/runList.ts"
import { nodeState, type RoundFacts, type ShownState, stepsByNode, wasInterrupted } from "./nodeStates.ts"
import type { KnownPlan } from "./plans.ts"
import { damageNotice, type Focus, readRound, type Round, unsettled } from "./round.ts"
import { ownRoundOf, readUndoStates } from "./undoStates.ts"

/** The states of the nodes that have been read so far. */
export const withStates = (round: Round & RoundFacts) => {
  const steps = stepsByNode(round.history)
  const stateOf = (id: string) => nodeState(round, id, steps.get(id))
  const interrupted = [...steps].flatMap(([id, ofNode]) => (wasInterrupted(stateOf(id), ofNode) ? [id] : []))
  return { steps, stateOf, interrupted: new Set(interrupted) }
}

/** The items that the address `at` is in stand in for their templates. */
const readShownRound = Effect.fnUntraced(function* (run: RunRow, ordinal: number, focus: Focus, at?: string) {
  const read = yield* readRound(run, ordinal, focus)
  const held = read.ended ? [] : undecidedSteps(yield* findQuarantine(run.no))
  const round = { ...read, undecided: new Set(held.map((step) => step.key)) }
  const loops = new Loops(read)
  const items = at === undefined ? [] : yield* loops.readItemsAround(at)
  yield* loops.readOpenItems()
  const plan = { ...loops.plan, ids: addressesWith(loops.plan, items) }
  // The waits of a finished item keep their addresses when its loop is carried to another plan.
  const nowAt = (node: unknown) =>
    items.length === 0 || typeof node !== "string" || plan.ids.includes(node)
      ? node
      : read.history.generations.moved(0, node)
  const children = new Map<unknown, string>()
  for (const place of items.length === 0 ? [undefined] : items.map(placeOf)) {
    for (const { node, id } of yield* findChildNodes(run.no, read.round, place)) children.set(nowAt(node), id)
  }
  return { ...round, ...withStates(round), damaged: read.history.damaged, loops, items, plan, children }
})

/** Opens a round, by default the latest. For a `node` inside an undo that has begun, it opens that undo's own round. */
export const openRound = Effect.fnUntraced(function* (
  principal: Principal,
  runId: string,
  ordinal: number | undefined,
  focus: Focus,
  { node, item = node }: { readonly node?: string; readonly item?: string | undefined }
) {
  yield* authorise(principal, "read runs")
  const run = yield* requireRun(runId)
  const latest = lastPlanRound(run)
  if (ordinal !== undefined && ordinal > latest) {
    const message = `The run has no round ${ordinal}. Its latest is ${latest}.`
    return yield* new Refusal({ kind: "not_found", code: "round_not_found", message })
  }
  const ownRound = node === undefined ? undefined : yield* ownRoundOf(run, ordinal ?? latest, node)
  const ofUndo = ownRound === undefined ? undefined : yield* readShownRound(run, ownRound, focus, item)
  if (ofUndo?.plan.ids.includes(node!)) return { ...ofUndo, isUndo: true }
  const round = { ...(yield* readShownRound(run, ordinal ?? latest, focus, item)), isUndo: false }
  if (run.undoAfter === null || node !== undefined) return round
  const undos = yield* readUndoStates(run, round.round, round.plan.ids, (own) => readShownRound(run, own, unsettled))
  return {
    ...round,
    stateOf: (id: string) => undos.states.get(id) ?? round.stateOf(id),
    children: new Map([...round.children, ...undos.children]),
    interrupted: new Set([...round.interrupted, ...undos.skipped])
  }
})

export type OpenedRound = Effect.Success<ReturnType<typeof readShownRound>>

type Drawable = Pick<KnownPlan, "nodes" | "edges" | "ids">

export const showNode = (plan: Drawable, position: number, state: ShownState, childId?: string) => {
  const { kind, action, parent, role, name, label, mode, tier } = plan.nodes[position]!
  const id = plan.ids[position]!
  return present({ id, kind, action, state, parent: plan.ids[parent ?? -1], role, name, label, mode, tier, childId })
}

export const showEdges = ({ edges, ids }: Drawable) =>
  edges.map(([from, to, reason]) => ({ from: ids[from]!, to: ids[to]!, reason }))

export interface GraphRequest {
  readonly round?: number | undefined
  readonly item?: string | undefined
}

/** What a reply is drawn from. */
export const readGraph = Effect.fnUntraced(function* (principal: Principal, runId: string, request: GraphRequest) {
  const opened = yield* openRound(principal, runId, request.round, unsettled, request)
  const { round, flow, plan, children, interrupted, damaged } = opened
  const about = present({ round, flow, damage: damaged ? damageNotice : undefined })
  const { states, facts } = yield* drawLoops(opened, plan.ids, opened.items)
  return { about, plan, stored: opened.loops.plan, states, facts, children, interrupted }
})

export type ReadGraph = Effect.Success<ReturnType<typeof readGraph>>

export const getGraph = (principal: Principal, runId: string, request: GraphRequest) =>
  Effect.map(readGraph(principal, runId, request), ({ about, plan, states, facts, children, interrupted }) => ({
    ...about,
    nodes: plan.ids.map((id, position) => ({
      ...showNode(plan, position, states[position]!, children.get(id)),
      ...facts.get(position),
      ...(interrupted.has(id) && { interrupted: true })
    })),
    edges: showEdges(plan)
  }))
