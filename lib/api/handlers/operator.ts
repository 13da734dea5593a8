/** The routes that pass straight to the operator layer. */
import * as Effect from "effect/Effect"
import * as HttpApiBuilder from "effect/http-api/HttpApiBuilder"
import { cancelRun, decideStep, quarantineRun, resumeRun, signalRun, startRun } from "../../operator/commands.ts"
import { listFlows } from "../../operator/flows.ts"
import { getGraph, getNode } from "../../operator/graph.ts"
import { getRun } from "../../operator/run.ts"
import { listRuns } from "../../operator/runList.ts"
import { answerTask, getTask, listTasks } from "../../operator/tasks.ts"
import { Api, type Decision } from "../definition/index.ts"
import { asCaller } from "../http/Caller.ts"

const unbuilt = () => asCaller(() => Effect.die(new Error("This route is not built yet.")))

export const listHandlers = HttpApiBuilder.group(Api, "lists", (handlers) =>
  handlers.handleAll({ count: unbuilt, export: unbuilt, views: unbuilt, saveView: unbuilt, deleteView: unbuilt })
)
export const bulkHandlers = HttpApiBuilder.group(Api, "bulk", (handlers) =>
  handlers.handleAll({ start: unbuilt, get: unbuilt, results: unbuilt, stop: unbuilt })
)
export const overviewHandlers = HttpApiBuilder.group(Api, "overview", (handlers) => handlers.handle("get", unbuilt))

const verdict = (body: Decision) =>
  body.decision === "happened" ? { _tag: body.decision, result: body.result } : { _tag: body.decision }

export const flowHandlers = HttpApiBuilder.group(Api, "flows", (handlers) =>
  handlers.handleAll({ list: () => asCaller(listFlows), plan: unbuilt })
)

export const runHandlers = HttpApiBuilder.group(Api, "runs", (handlers) =>
  handlers.handleAll({
    start: ({ payload }) => asCaller((who) => startRun(who, payload)),
    list: ({ query }) => asCaller((who) => listRuns(who, { ...query, status: [query.status].flat()[0] })),
    values: unbuilt,
    poll: unbuilt,
    history: unbuilt,
    timeline: unbuilt,
    compactGraph: unbuilt,
    get: ({ params }) => asCaller((who) => getRun(who, params.id)),
    graph: ({ params, query }) => asCaller((who) => getGraph(who, params.id, query.round)),
    node: ({ params, query }) => asCaller((who) => getNode(who, params.id, query.node, query.round)),
    resume: ({ params, payload }) => asCaller((who) => resumeRun(who, params.id, payload.reason)),
    interrupt: ({ params, payload }) => asCaller((who) => cancelRun(who, params.id, payload.reason)),
    quarantine: ({ params, payload }) => asCaller((who) => quarantineRun(who, params.id, payload.reason)),
    signal: ({ params, payload }) => asCaller((who) => signalRun(who, params.id, payload.name, payload.value)),
    decide: ({ params, payload }) =>
      asCaller((who) => decideStep(who, params.id, params.key, verdict(payload), payload.reason))
  })
)

export const taskHandlers = HttpApiBuilder.group(Api, "tasks", (handlers) =>
  handlers.handleAll({
    list: ({ query }) => asCaller((who) => listTasks(who, query)),
    get: ({ params }) => asCaller((who) => getTask(who, params.id)),
    answer: ({ params, payload }) => asCaller((who) => answerTask(who, params.id, payload.value))
  })
)
