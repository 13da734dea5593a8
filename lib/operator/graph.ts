/** A round's plan with the state of each node, and one node in detail. */
import * as Effect from "effect/Effect"
import type { Principal } from "../auth/Principal.ts"
import { Refusal } from "../engine/Control.ts"
import type { Attempt, RecordedPlan } from "../store/history.ts"
import { findQuarantine } from "../store/queries/runs.ts"
import { authorise } from "./access.ts"
import { attemptState, isOver, nodeState, type RoundFacts, stepsByNode } from "./nodeStates.ts"
import { present } from "./present.ts"
import { undecidedSteps } from "./quarantine.ts"
import { damageNotice, readRound, valueReader } from "./round.ts"
import { requireRun } from "./runList.ts"

const maxSteps = 100
const maxAttempts = 50

const notFound = (code: string, message: string) => new Refusal({ kind: "not_found", code, message })

const openRound = Effect.fnUntraced(function* (principal: Principal, runId: string, ordinal: number | undefined) {
  yield* authorise(principal, "read runs")
  const run = yield* requireRun(runId)
  if (ordinal !== undefined && ordinal > run.round) {
    return yield* notFound("round_not_found", `The run has no round ${ordinal}. Its latest is ${run.round}.`)
  }
  const round = yield* readRound(run, ordinal ?? run.round)
  const held = round.ended ? [] : undecidedSteps(yield* findQuarantine(run.no))
  return { ...round, undecided: new Set(held.map((step) => step.key)), steps: stepsByNode(round.history) }
})

type OpenRound = Effect.Success<ReturnType<typeof openRound>>

const nodeAt = (round: OpenRound, plan: RecordedPlan, position: number) => {
  const { kind, action, parent, role, name, mode, tier } = plan.nodes[position]!
  const id = plan.ids[position]!
  const state = nodeState(round, id, round.steps.get(id))
  return present({ id, kind, action, state, parent: plan.ids[parent ?? -1], role, name, mode, tier })
}

/** The graph of a round, by default the current one. */
export const getGraph = Effect.fnUntraced(function* (principal: Principal, runId: string, ordinal?: number) {
  const round = yield* openRound(principal, runId, ordinal)
  const { plan, opening } = round.history
  return present({
    round: round.round,
    flow: opening.flow,
    nodes: plan?.nodes.map((_, position) => nodeAt(round, plan, position)) ?? [],
    edges: plan?.edges.map(([from, to, reason]) => ({ from: plan.ids[from]!, to: plan.ids[to]!, reason })) ?? [],
    damage: round.damaged ? damageNotice : undefined
  })
})

const attemptFacts = (attempt: Attempt, over: boolean, undecided: RoundFacts["undecided"]) => {
  const { data } = attempt
  const outcome = attempt.state === "outcome" ? attempt.data : undefined
  return present({
    attempt: data.attempt,
    state: attemptState(attempt, over, undecided),
    startedAt: data.startedAt,
    finishedAt: outcome && attempt.at,
    retryAt: outcome?.retryAt,
    cached: outcome?.cached,
    decidedBy: "decidedBy" in data ? data.decidedBy : undefined
  })
}

/** One node of a round, with the values of its steps. */
export const getNode = Effect.fnUntraced(function* (principal: Principal, runId: string, id: string, ordinal?: number) {
  const round = yield* openRound(principal, runId, ordinal)
  const { plan } = round.history
  const position = plan?.ids.indexOf(id) ?? -1
  if (plan === undefined || position === -1) {
    return yield* notFound("node_not_found", `Round ${round.round} of the run has no node ${JSON.stringify(id)}.`)
  }

  const read = valueReader(round)
  const all = round.steps.get(id) ?? []
  const steps = []
  for (const step of all.slice(0, maxSteps)) {
    const { key, action, tier, parent } = step.attempts[0]!.data
    const input = yield* read.input(step)
    const attempts = []
    // Newest first, so that older values are the ones left out of a reply that grows too large.
    for (const attempt of step.attempts.slice(-maxAttempts).reverse()) {
      const outcome = attempt.state === "outcome" ? yield* read.outcome(attempt) : {}
      attempts.unshift({ ...attemptFacts(attempt, isOver(round, id), round.undecided), ...outcome })
    }
    steps.push({ ...present({ key, action, tier, parent }), ...input, attempts })
  }
  const { declaredAt } = plan.nodes[position]!
  return { ...nodeAt(round, plan, position), ...present({ declaredAt }), steps, stepCount: all.length }
})
