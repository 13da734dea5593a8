/** The one definition of the HTTP API. It yields validation, OpenAPI and the client, and runs in a browser. */
import * as HttpApi from "effect/http-api/HttpApi"
import * as OpenApi from "effect/http-api/OpenApi"
import { account } from "./account.ts"
import { adoption } from "./adoption.ts"
import { audit } from "./audit.ts"
import { bulk } from "./bulk.ts"
import { flows } from "./flows.ts"
import { lists } from "./lists.ts"
import { notifications } from "./notifications.ts"
import { overview } from "./overview.ts"
import { people } from "./people.ts"
import { recovery } from "./recovery.ts"
import { restoredItems } from "./restoredItems.ts"
import { retry } from "./retry.ts"
import { runs } from "./runs.ts"
import { system } from "./system.ts"
import { tasks } from "./tasks.ts"
import { workers } from "./workers.ts"

export { Credentials, Invitation, Me, oidcPath, passwordLength, SignInOptions } from "./account.ts"
export { Adopt, AdoptionChoices, AdoptionPreview, AdoptionResult, AdoptMany } from "./adoption.ts"
export { AlikePage, AlikeQuery, MappedStep, mostAdoptedAtOnce } from "./adoption.ts"
export { auditActions, AuditEntry, auditExportPath, AuditFilter, AuditPage, AuditQuery } from "./audit.ts"
export { BulkCommand, BulkRequest, BulkResult, BulkResultPage, BulkResultQuery } from "./bulk.ts"
export { ErrorCause, FaultClass, type Json, maskedValue, Problem, Role, Tier } from "./common.ts"
export * from "./compactGraph.ts"
export { type JsonFault, parseExactJson } from "./exactJson.ts"
export * from "./filter.ts"
export { FlowHealth, FlowSummary, PlanPreview, PlanProblem, PlanRequest } from "./flows.ts"
export * from "./graph.ts"
export * from "./history.ts"
export { ExportQuery, exportPath, RunCount, SavedView } from "./lists.ts"
export { Channel, Delivery, DeliveryPage } from "./notifications.ts"
export { Attention, FailureGroup, Overview, OverviewWindow, SeriesPoint } from "./overview.ts"
export { ApiToken, Group, InvitationLink, NewPerson, NewToken, Person } from "./people.ts"
export {
  BulkPreviewPage,
  BulkPreviewRequest,
  Calls,
  CommandOutcome,
  CommandPreview,
  DecisionPreview,
  NodeEffect
} from "./recovery.ts"
export { RestoredItems } from "./restoredItems.ts"
export { RetryDoubt, RetryPoint, RetryPreview, RetryRepeat, RetryRequest, RetryStep } from "./retry.ts"
export * from "./run.ts"
export { Decision, RepeatDecision, StartRun } from "./runs.ts"
export { Change, DevStatus, eventsPath, LoadProblem, referencePath } from "./system.ts"
export { AnswerBar, Assignee, Forecast, ForeseenStep } from "./tasks.ts"
export { Task, TaskClosure, TaskCount, TaskPage, TaskQuery, TaskView } from "./tasks.ts"
export { PlacedUndo, RunUndo, RunUndoing, RunUndos, UndoName } from "./undos.ts"
export { MissingFlow, Worker, WorkerList } from "./workers.ts"

/** Every route that Signalbox serves. */
export class Api extends HttpApi.make("signalbox")
  .add(system, account, flows, runs, recovery, lists, bulk, overview, tasks, people, audit, notifications, workers)
  .add(adoption, restoredItems, retry)
  // A misspelt `key` that was ignored would start a second run.
  .annotate(HttpApi.PayloadParseOptions, { onExcessProperty: "error" })
  .annotateMerge(OpenApi.annotations({ title: "Signalbox", version: "1" })) {}
