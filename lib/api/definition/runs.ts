/** The routes that start, read and steer runs. */
import * as HttpApiEndpoint from "effect/http-api/HttpApiEndpoint"
import * as HttpApiGroup from "effect/http-api/HttpApiGroup"
import * as Schema from "effect/Schema"
import { commandProblems, OptionalText, pageQuery, problems } from "./common.ts"
import { NodeDetail, RunGraph } from "./graph.ts"
import { Run, RunPage, RunStatus } from "./run.ts"

/** Asks for a run. The same `id` or `key` again gives the same run. */
export const StartRun = Schema.Struct({
  flow: Schema.String,
  payload: Schema.Json,
  id: OptionalText,
  key: OptionalText
})
export type StartRun = typeof StartRun.Type

/** Narrows the list of runs. `q` matches part of an id or key. */
export const RunQuery = Schema.Struct({
  status: Schema.optionalKey(RunStatus),
  flow: OptionalText,
  q: OptionalText,
  ...pageQuery
})
export type RunQuery = typeof RunQuery.Type

/** A person's verdict on a step whose outcome is unknown. */
export const Decision = Schema.Union([
  Schema.Struct({ decision: Schema.Literal("happened"), result: Schema.Json, reason: OptionalText }),
  Schema.Struct({ decision: Schema.Literal("did_not_happen"), reason: OptionalText }),
  Schema.Struct({ decision: Schema.Literal("fail"), reason: OptionalText })
])
export type Decision = typeof Decision.Type

const params = { id: Schema.String }
const round = Schema.optionalKey(Schema.Int.check(Schema.isGreaterThanOrEqualTo(0)))
const read = { params, error: problems(404) }
const command = { params, success: Run, error: commandProblems }
const why = Schema.Struct({ reason: OptionalText })

/** The routes about runs. */
export const runs = HttpApiGroup.make("runs").add(
  HttpApiEndpoint.post("start", "/api/v1/runs", {
    payload: StartRun,
    success: Schema.Struct({ id: Schema.String }),
    error: commandProblems
  }),
  HttpApiEndpoint.get("list", "/api/v1/runs", { query: RunQuery, success: RunPage, error: problems() }),
  HttpApiEndpoint.get("get", "/api/v1/runs/:id", { ...read, success: Run }),
  HttpApiEndpoint.get("graph", "/api/v1/runs/:id/graph", { ...read, query: { round }, success: RunGraph }),
  HttpApiEndpoint.get("node", "/api/v1/runs/:id/node", {
    ...read,
    query: { node: Schema.String, round },
    success: NodeDetail
  }),
  HttpApiEndpoint.post("resume", "/api/v1/runs/:id/resume", { ...command, payload: why }),
  HttpApiEndpoint.post("interrupt", "/api/v1/runs/:id/interrupt", { ...command, payload: why }),
  HttpApiEndpoint.post("quarantine", "/api/v1/runs/:id/quarantine", {
    ...command,
    payload: Schema.Struct({ reason: Schema.String })
  }),
  HttpApiEndpoint.post("signal", "/api/v1/runs/:id/signal", {
    ...command,
    payload: Schema.Struct({ name: Schema.String, value: Schema.Json })
  }),
  HttpApiEndpoint.post("decide", "/api/v1/runs/:id/steps/:key/decide", {
    ...command,
    params: { ...params, key: Schema.String },
    payload: Decision
  })
)
