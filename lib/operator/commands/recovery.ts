/** What an operator sees before letting a run go on, and the commands that end a wait early. */
import * as Effect from "effect/Effect"
import type { Principal } from "../../auth/Principal.ts"
import type { CommandPreview } from "../../engine/analysis/preview/previews.ts"
import { Previews } from "../../engine/analysis/Previews.ts"
import type { Refusal } from "../../engine/values/refusals.ts"
import type { EarlyEnd } from "../../store/commands/completeWaitEarly.ts"
import { nodeIds } from "../../store/history.ts"
import { findTroubledPlaces } from "../../store/queries/journal.ts"
import { authorise } from "../access/permissions.ts"
import { valueJsonSchema } from "../flows/payloadSchema.ts"
import { showEdges, showNode } from "../graph/graph.ts"
import { noPlan } from "../graph/plans.ts"
import { readRound, valueReader } from "../graph/round.ts"
import { Loops } from "../loops/Loops.ts"
import { rowNumber } from "../paging.ts"
import { present } from "../present.ts"
import { requireRun } from "../search/runList.ts"
import { by, steer, type Tied } from "./commands.ts"

const show = ({ drawing, round, flow, undos, ...preview }: CommandPreview) => {
  const { plan = noPlan, states = [] } = drawing ?? {}
  const drawn = { ...plan, ids: nodeIds(plan) }
  const nodes = plan.nodes.map((_, at) => {
    const state = states[at] ?? "pending"
    return showNode(drawn, at, state === "clean" ? "built" : state === "running" ? "waiting" : state)
  })
  return {
    ...preview,
    ...present({ undos: undos?.map((undo) => present(undo)) }),
    graph: { round, flow, nodes, edges: showEdges(drawn) }
  }
}

const look = Effect.fnUntraced(function* <A>(
  principal: Principal,
  id: string,
  ask: (previews: Previews["Service"]) => Effect.Effect<A, Refusal>
) {
  yield* authorise(principal, "read runs")
  return { run: yield* requireRun(id), seen: yield* Previews.use(ask) }
})

export const previewResume = (principal: Principal, id: string) =>
  Effect.map(
    look(principal, id, (previews) => previews.previewResume(id)),
    ({ seen }) => show(seen)
  )

export const previewWait = (principal: Principal, id: string, waitId: string) =>
  Effect.map(
    look(principal, id, (previews) => previews.previewEarlyEnd(id, rowNumber(waitId) ?? 0)),
    ({ seen }) => show(seen)
  )

export const endWaitEarly = (
  principal: Principal,
  command: EarlyEnd,
  { id, waitId }: { readonly id: string; readonly waitId: string },
  { reason, state }: Tied
) =>
  steer(principal, id, (commands) =>
    commands.endWaitEarly(command, id, rowNumber(waitId) ?? 0, by(principal, reason), state)
  )

export const previewDecision = Effect.fnUntraced(function* (principal: Principal, id: string, key: string) {
  const { run, seen } = yield* look(principal, id, (previews) => previews.previewDecision(id, key))
  const { attempt, liveness, successSchema } = seen
  const round = yield* readRound(run, seen.round, () => true)
  const places = yield* findTroubledPlaces(run.no, 1, key)
  yield* new Loops(round).readPlaces(places)
  const step = round.history.steps.get(key)
  return present({
    key,
    action: attempt.action,
    node: step?.nodeId,
    round: seen.round,
    attempt: attempt.attempt,
    startedAt: attempt.startedAt,
    invocationKey: key,
    ...(step && (yield* valueReader(round).input(step))),
    resultSchema: successSchema && valueJsonSchema(successSchema),
    worker: present({ status: liveness, id: attempt.by?.id, host: attempt.by?.host, pid: attempt.by?.pid }),
    mayBeAlive: liveness !== "gone",
    state: seen.state
  })
})
