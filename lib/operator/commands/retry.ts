/** Retrying an ended run from one of its steps. */
import * as Effect from "effect/Effect"
import type { Principal } from "../../auth/Principal.ts"
import { Previews } from "../../engine/analysis/Previews.ts"
import type { RetryPoint, RetryRequest } from "../../engine/analysis/retry/examine.ts"
import { RunCommands } from "../../engine/commands/RunCommands.ts"
import type { NodeState } from "../../store/entries.ts"
import { nodeIds } from "../../store/history.ts"
import { authorise } from "../access/permissions.ts"
import { by } from "./commands.ts"
import { showEdges, showNode } from "../graph/graph.ts"
import { present } from "../present.ts"
import { requireRun } from "../search/runList.ts"

const shownState = (state: NodeState | undefined) =>
  state === "clean" ? "built" : state === undefined || state === "running" || state === "waiting" ? "pending" : state

export const previewRetry = Effect.fnUntraced(function* (principal: Principal, id: string, point: RetryPoint) {
  yield* authorise(principal, "read runs")
  yield* requireRun(id)
  const preview = yield* (yield* Previews).previewRetry(id, point)
  const { round, flow, plan, states, steps, repeats, doubts, ...shown } = preview
  const drawn = { ...plan, ids: nodeIds(plan) }
  const nodes = plan.nodes.map((_, at) => showNode(drawn, at, shownState(states[at])))
  return present({
    ...shown,
    graph: { round, flow, nodes, edges: showEdges(drawn) },
    steps: steps.map((step) => present(step)),
    doubts: doubts.map((doubt) => present(doubt)),
    repeats: repeats.map((repeat) => present({ ...repeat, seenAt: present(repeat.seenAt) }))
  })
})

type Request = Omit<RetryRequest, "consent"> & { readonly consent?: RetryRequest["consent"]; readonly reason?: string }

export const retryRun = Effect.fnUntraced(function* (principal: Principal, id: string, request: Request) {
  yield* authorise(principal, "start runs")
  yield* authorise(principal, "steer runs")
  yield* requireRun(id)
  const { consent = [], reason, ...rest } = request
  return { id: yield* (yield* RunCommands).retry(id, { ...rest, consent }, by(principal, reason)) }
})
