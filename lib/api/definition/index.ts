/** The one definition of the HTTP API. It yields validation, OpenAPI and the client, and runs in a browser. */
import * as HttpApi from "effect/http-api/HttpApi"
import * as OpenApi from "effect/http-api/OpenApi"
import { account } from "./account.ts"
import { bulk } from "./bulk.ts"
import { flows } from "./flows.ts"
import { lists } from "./lists.ts"
import { overview } from "./overview.ts"
import { runs } from "./runs.ts"
import { system } from "./system.ts"
import { tasks } from "./tasks.ts"

export { Credentials, Me, passwordLength } from "./account.ts"
export { BulkCommand, BulkRequest, BulkResult, BulkResultPage, BulkResultQuery } from "./bulk.ts"
export { ErrorCause, FaultClass, type Json, maskedValue, Problem, Tier } from "./common.ts"
export * from "./compactGraph.ts"
export { type JsonFault, parseExactJson } from "./exactJson.ts"
export * from "./filter.ts"
export { FlowHealth, FlowSummary, PlanPreview, PlanProblem, PlanRequest } from "./flows.ts"
export * from "./graph.ts"
export * from "./history.ts"
export { ExportQuery, exportPath, RunCount, SavedView } from "./lists.ts"
export { Attention, FailureGroup, Overview, OverviewWindow, SeriesPoint } from "./overview.ts"
export * from "./run.ts"
export { Decision, StartRun } from "./runs.ts"
export { Change, eventsPath } from "./system.ts"
export { Task, TaskClosure, TaskPage, TaskQuery } from "./tasks.ts"

/** Every route that Signalbox serves. */
export class Api extends HttpApi.make("signalbox")
  .add(system, account, flows, runs, lists, bulk, overview, tasks)
  // A misspelt `key` that was ignored would start a second run.
  .annotate(HttpApi.PayloadParseOptions, { onExcessProperty: "error" })
  .annotateMerge(OpenApi.annotations({ title: "Signalbox", version: "1" })) {}
