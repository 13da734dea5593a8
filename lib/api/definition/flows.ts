/** The catalogue of flows, and the plan that a payload would have. */
import * as HttpApiEndpoint from "effect/http-api/HttpApiEndpoint"
import * as HttpApiGroup from "effect/http-api/HttpApiGroup"
import * as Schema from "effect/Schema"
import { OptionalText, problems } from "./common.ts"
import { RunGraph } from "./graph.ts"
import { activityFields, SeriesPoint } from "./overview.ts"

/** A flow's last 24 hours, in all and by the hour, and its runs that are parked now (counted up to 10,000). */
export const FlowHealth = Schema.Struct({
  ...activityFields,
  suspended: Schema.Int,
  quarantined: Schema.Int,
  series: Schema.Array(SeriesPoint)
})
export type FlowHealth = typeof FlowHealth.Type

/** A flow that can be started. */
export const FlowSummary = Schema.Struct({
  name: Schema.String,
  /** Empty when the flow declares none. */
  description: Schema.String,
  /** The JSON Schema (2020-12) of the payload's JSON form. Secrets are marked `writeOnly`. */
  payloadSchema: Schema.JsonObject,
  successSchema: Schema.JsonObject,
  errorSchema: Schema.JsonObject,
  health: FlowHealth
}).annotate({ identifier: "Flow" })
export type FlowSummary = typeof FlowSummary.Type

/** A payload to plan. `secretsFrom` is as when starting a run. */
export const PlanRequest = Schema.Struct({ payload: Schema.Json, secretsFrom: OptionalText })
export type PlanRequest = typeof PlanRequest.Type

/** Something wrong with the payload (at `path`), with building the plan, or with an action's implementation. */
export const PlanProblem = Schema.Struct({
  source: Schema.Literals(["payload", "build", "implementation"]),
  /** A run does not start, or fails at once, for an `error`. */
  severity: Schema.Literals(["error", "warning"]),
  code: Schema.String,
  message: Schema.String,
  node: OptionalText,
  path: Schema.optionalKey(Schema.Array(Schema.Union([Schema.String, Schema.Int])))
})
export type PlanProblem = typeof PlanProblem.Type

/** The first round's graph, every node of it `pending`. It is empty if no plan could be built. */
export const PlanPreview = Schema.Struct({ ...RunGraph.fields, problems: Schema.Array(PlanProblem) })
export type PlanPreview = typeof PlanPreview.Type

/** The routes about flows. */
export const flows = HttpApiGroup.make("flows").add(
  HttpApiEndpoint.get("list", "/api/v1/flows", {
    success: Schema.Struct({ items: Schema.Array(FlowSummary) }),
    error: problems()
  }),
  HttpApiEndpoint.post("plan", "/api/v1/flows/:name/plan", {
    params: { name: Schema.String },
    payload: PlanRequest,
    success: PlanPreview,
    error: problems(404, 413, 422)
  })
)
