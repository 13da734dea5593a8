/** The routes that start, read and steer runs. */
import * as HttpApiEndpoint from "effect/http-api/HttpApiEndpoint"
import * as HttpApiGroup from "effect/http-api/HttpApiGroup"
import * as Schema from "effect/Schema"
import { briefQuery, commandProblems, OptionalText, problems, Reason, RequiredReason, tiedFields } from "./common.ts"
import { CompactGraph } from "./compactGraph.ts"
import { RunQuery } from "./filter.ts"
import { LoopItemPage, LoopItemQuery, NodeDetail, RunGraph } from "./graph.ts"
import { HistoryPage, HistoryQuery, TimelinePage, TimelineQuery } from "./history.ts"
import { PollAnswer, Run, RunFamily, RunPage, RunValues } from "./run.ts"
import { RunUndos } from "./undos.ts"

/** Asks for a run. The same `id` or `key` again gives the same run. */
export const StartRun = Schema.Struct({
  flow: Schema.String,
  payload: Schema.Json,
  id: OptionalText,
  key: OptionalText,
  /** Sent again, it gives the same run. It counts only where the run would get a fresh id. */
  requestId: OptionalText,
  /** A run of the same flow. Each place that holds the masked marker gets that run's secret from the same place. */
  secretsFrom: OptionalText,
  reason: Reason
})
export type StartRun = typeof StartRun.Type

const Started = Schema.Struct({
  id: Schema.String,
  /** Told to a start with a `requestId`, if an id or a key named a run that was there already. */
  existed: Schema.optionalKey(Schema.Boolean)
})

/** A person's verdict on a step whose outcome is unknown. */
export const Decision = Schema.Union([
  Schema.Struct({ decision: Schema.Literal("happened"), result: Schema.Json, ...tiedFields }),
  Schema.Struct({ decision: Schema.Literal("did_not_happen"), ...tiedFields }),
  Schema.Struct({ decision: Schema.Literal("fail"), ...tiedFields })
])
export type Decision = typeof Decision.Type

/** A person's choice for steps that are held as `may_repeat`: `run` them, or `reuse` the earlier call's result. */
export const RepeatDecision = Schema.Struct({
  /** The keys of the steps, from the run's cause of quarantine. */
  steps: Schema.Array(Schema.String).check(Schema.isMinLength(1), Schema.isMaxLength(100)),
  decision: Schema.Literals(["run", "reuse"]),
  reason: Reason
})
export type RepeatDecision = typeof RepeatDecision.Type

const params = { id: Schema.String }
const round = Schema.optionalKey(Schema.Int.check(Schema.isGreaterThanOrEqualTo(0)))
const drawn = {
  round,
  item: OptionalText.annotateKey({
    description: "An address in an item of a loop. That item is drawn in place of the loop's template."
  })
}
const read = { params, error: problems(404) }
const command = { params, success: Run, error: commandProblems }
const why = Schema.Struct({ reason: Reason })

/** The routes about runs. */
export const runs = HttpApiGroup.make("runs").add(
  HttpApiEndpoint.post("start", "/api/v1/runs", {
    payload: StartRun,
    success: Started,
    error: commandProblems
  }),
  HttpApiEndpoint.get("list", "/api/v1/runs", { query: RunQuery, success: RunPage, error: problems(503) }),
  HttpApiEndpoint.get("get", "/api/v1/runs/:id", { ...read, query: briefQuery, success: Run }),
  HttpApiEndpoint.get("values", "/api/v1/runs/:id/values", { ...read, success: RunValues }),
  HttpApiEndpoint.get("family", "/api/v1/runs/:id/family", { ...read, success: RunFamily }),
  HttpApiEndpoint.get("undos", "/api/v1/runs/:id/undos", { ...read, success: RunUndos }),
  HttpApiEndpoint.get("poll", "/api/v1/runs/:id/poll", { ...read, query: briefQuery, success: PollAnswer }),
  HttpApiEndpoint.get("history", "/api/v1/runs/:id/history", { ...read, query: HistoryQuery, success: HistoryPage }),
  HttpApiEndpoint.get("timeline", "/api/v1/runs/:id/timeline", {
    ...read,
    query: TimelineQuery,
    success: TimelinePage
  }),
  HttpApiEndpoint.get("compactGraph", "/api/v1/runs/:id/compact-graph", {
    ...read,
    query: { ...drawn, have: OptionalText },
    success: CompactGraph
  }),
  HttpApiEndpoint.get("graph", "/api/v1/runs/:id/graph", { ...read, query: drawn, success: RunGraph }),
  HttpApiEndpoint.get("items", "/api/v1/runs/:id/items", { ...read, query: LoopItemQuery, success: LoopItemPage }),
  HttpApiEndpoint.get("node", "/api/v1/runs/:id/node", {
    ...read,
    query: { node: Schema.String, round, ...briefQuery },
    success: NodeDetail
  }),
  HttpApiEndpoint.post("resume", "/api/v1/runs/:id/resume", { ...command, payload: Schema.Struct(tiedFields) }),
  HttpApiEndpoint.post("interrupt", "/api/v1/runs/:id/interrupt", { ...command, payload: why }),
  HttpApiEndpoint.post("quarantine", "/api/v1/runs/:id/quarantine", {
    ...command,
    payload: Schema.Struct({ reason: RequiredReason })
  }),
  HttpApiEndpoint.post("resolveRollbacks", "/api/v1/runs/:id/resolve-rollbacks", {
    ...command,
    payload: Schema.Struct({ note: RequiredReason })
  }),
  HttpApiEndpoint.post("skipUndo", "/api/v1/runs/:id/skip-undo", {
    ...command,
    payload: Schema.Struct({
      undo: Schema.Int.annotateKey({ description: "The `id` of the run's `undoing.current`." }),
      note: RequiredReason
    })
  }),
  HttpApiEndpoint.post("signal", "/api/v1/runs/:id/signal", {
    ...command,
    payload: Schema.Struct({ name: Schema.String, value: Schema.Json, reason: Reason })
  }),
  HttpApiEndpoint.post("freeId", "/api/v1/runs/:id/free-id", {
    ...command,
    payload: why,
    success: Schema.Struct({ id: Schema.String })
  }),
  HttpApiEndpoint.post("decide", "/api/v1/runs/:id/steps/:key/decide", {
    ...command,
    params: { ...params, key: Schema.String },
    payload: Decision
  }),
  HttpApiEndpoint.post("decideRepeat", "/api/v1/runs/:id/decide-repeat", { ...command, payload: RepeatDecision })
)
