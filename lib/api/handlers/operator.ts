/** The routes that pass straight to the operator layer. */
import * as Effect from "effect/Effect"
import * as HttpApiBuilder from "effect/http-api/HttpApiBuilder"
import { getBulk, listBulkResults, startBulk, stopBulk } from "../../operator/bulk/bulk.ts"
import {
  cancelRun,
  decideRepeat,
  decideStep,
  freeRunId,
  quarantineRun,
  resolveRollbacks,
  resumeRun,
  signalRun,
  skipUndo,
  startRun
} from "../../operator/commands/commands.ts"
import { listFlows } from "../../operator/flows/flows.ts"
import { getGraph, readGraph } from "../../operator/graph/graph.ts"
import { getHistory } from "../../operator/history/history.ts"
import { getNode } from "../../operator/graph/node.ts"
import { listItems } from "../../operator/loops/items.ts"
import { getOverview } from "../../operator/monitoring/overview.ts"
import { previewPlan } from "../../operator/flows/planPreview.ts"
import { getFamily, getRun, getRunValues, pollRun } from "../../operator/run/run.ts"
import { getUndos } from "../../operator/run/undos.ts"
import { exportRuns } from "../../operator/search/runExport.ts"
import { countRuns, listRuns } from "../../operator/search/runList.ts"
import { getTimeline } from "../../operator/history/timeline.ts"
import { deleteView, listViews, saveView } from "../../operator/search/savedViews.ts"
import { Api, type Decision } from "../definition/index.ts"
import { asCaller } from "../http/Caller.ts"
import { adoptionHandlers } from "./adoption.ts"
import { packGraph } from "./compactGraph.ts"
import { exportResponse } from "./export.ts"
import { recovery } from "./recovery.ts"
import { retryHandlers } from "./retry.ts"

const verdict = (body: Decision) =>
  body.decision === "happened" ? { _tag: body.decision, result: body.result } : { _tag: body.decision }

const flows = HttpApiBuilder.group(Api, "flows", (handlers) =>
  handlers.handleAll({
    list: () => asCaller(listFlows),
    plan: ({ params, payload }) => asCaller((who) => previewPlan(who, params.name, payload))
  })
)

const runs = HttpApiBuilder.group(Api, "runs", (handlers) =>
  handlers.handleAll({
    start: ({ payload }) => asCaller((who) => startRun(who, payload)),
    list: ({ query }) => asCaller((who) => listRuns(who, query)),
    get: ({ params, query }) => asCaller((who) => getRun(who, params.id, query.brief)),
    values: ({ params }) => asCaller((who) => getRunValues(who, params.id)),
    poll: ({ params, query }) => asCaller((who) => pollRun(who, params.id, query.brief)),
    history: ({ params, query }) => asCaller((who) => getHistory(who, params.id, query)),
    timeline: ({ params, query }) => asCaller((who) => getTimeline(who, params.id, query)),
    graph: ({ params, query }) => asCaller((who) => getGraph(who, params.id, query)),
    items: ({ params, query }) => asCaller((who) => listItems(who, params.id, query)),
    compactGraph: ({ params, query }) =>
      asCaller((who) => Effect.map(readGraph(who, params.id, query), (graph) => packGraph(graph, query.have))),
    node: ({ params, query }) => asCaller((who) => getNode(who, params.id, query)),
    resume: ({ params, payload }) => asCaller((who) => resumeRun(who, params.id, payload.reason, payload.state)),
    freeId: ({ params, payload }) => asCaller((who) => freeRunId(who, params.id, payload.reason)),
    interrupt: ({ params, payload }) => asCaller((who) => cancelRun(who, params.id, payload.reason)),
    quarantine: ({ params, payload }) => asCaller((who) => quarantineRun(who, params.id, payload.reason)),
    family: ({ params }) => asCaller((who) => getFamily(who, params.id)),
    resolveRollbacks: ({ params, payload }) => asCaller((who) => resolveRollbacks(who, params.id, payload.note)),
    undos: ({ params }) => asCaller((who) => getUndos(who, params.id)),
    skipUndo: ({ params, payload }) => asCaller((who) => skipUndo(who, params.id, payload.undo, payload.note)),
    signal: ({ params, payload }) =>
      asCaller((who) => signalRun(who, params.id, payload.name, payload.value, payload.reason)),
    decideRepeat: ({ params, payload }) => asCaller((who) => decideRepeat(who, params.id, payload)),
    decide: ({ params, payload }) =>
      asCaller((who) => decideStep(who, params.id, params.key, verdict(payload), payload))
  })
)

const lists = HttpApiBuilder.group(Api, "lists", (handlers) =>
  handlers.handleAll({
    count: ({ query }) => asCaller((who) => countRuns(who, query)),
    export: ({ query }) =>
      asCaller((who) => Effect.map(exportRuns(who, query), (all) => exportResponse(all, query.format))),
    views: () => asCaller(listViews),
    saveView: ({ payload }) => asCaller((who) => saveView(who, payload)),
    deleteView: ({ params }) => asCaller((who) => deleteView(who, params.id))
  })
)

const bulk = HttpApiBuilder.group(Api, "bulk", (handlers) =>
  handlers.handleAll({
    start: ({ payload }) => asCaller((who) => startBulk(who, payload)),
    get: ({ params }) => asCaller((who) => getBulk(who, params.id)),
    results: ({ params, query }) => asCaller((who) => listBulkResults(who, params.id, query)),
    stop: ({ params }) => asCaller((who) => stopBulk(who, params.id))
  })
)

const overview = HttpApiBuilder.group(Api, "overview", (handlers) =>
  handlers.handle("get", ({ query }) => asCaller((who) => getOverview(who, query.window)))
)

export const operatorHandlers = [flows, runs, recovery, adoptionHandlers, retryHandlers, lists, bulk, overview] as const
