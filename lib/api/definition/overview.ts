/** What needs a person now, and how runs have fared lately. */
import * as HttpApiEndpoint from "effect/http-api/HttpApiEndpoint"
import * as HttpApiGroup from "effect/http-api/HttpApiGroup"
import * as Schema from "effect/Schema"
import { problems, Time } from "./common.ts"
import { RunFilter } from "./filter.ts"
import { RunSummary } from "./run.ts"

/** How far back the overview looks: 60 minutes, 24 hours, 28 quarter days or 30 days, the last of them under way. */
export const OverviewWindow = Schema.Literals(["1h", "24h", "7d", "30d"])
export type OverviewWindow = typeof OverviewWindow.Type

/** The runs that need a person for one reason: the newest five, and the filter that lists them all. */
export const Attention = Schema.Struct({
  kind: Schema.Literals([
    "quarantined",
    "unknown",
    "rollback",
    "failure",
    "unregistered",
    "unserved",
    "retrying",
    "overdue"
  ]),
  /** Counting stops at 10,000, and `capped` then says that there are more. */
  count: Schema.Int,
  capped: Schema.Boolean,
  runs: Schema.Array(RunSummary),
  filter: RunFilter
})
export type Attention = typeof Attention.Type

/** The runs of one flow that failed in one way within the window. */
export const FailureGroup = Schema.Struct({
  flow: Schema.String,
  fault: Schema.String,
  count: Schema.Int,
  lastAt: Time,
  filter: RunFilter
})
export type FailureGroup = typeof FailureGroup.Type

/** What happened in some time. The percentiles are of completed runs, from creation to end, and true to 3%. */
export const activityFields = {
  started: Schema.Int,
  completed: Schema.Int,
  failed: Schema.Int,
  cancelled: Schema.Int,
  p50Ms: Schema.optionalKey(Schema.Finite),
  p95Ms: Schema.optionalKey(Schema.Finite)
}

/** The activity in the step that begins `at`. */
export const SeriesPoint = Schema.Struct({ at: Time, ...activityFields })
export type SeriesPoint = typeof SeriesPoint.Type

/** The overview. `attention` always has every kind, and does not depend on the window. */
export const Overview = Schema.Struct({
  window: OverviewWindow,
  from: Time,
  stepMs: Schema.Int,
  /** False until the first run is started. */
  hasRuns: Schema.Boolean,
  attention: Schema.Array(Attention),
  /** The 50 largest groups, largest first. */
  failures: Schema.Array(FailureGroup),
  totals: Schema.Struct(activityFields),
  series: Schema.Array(SeriesPoint)
}).annotate({ identifier: "Overview" })
export type Overview = typeof Overview.Type

/** The overview's route. */
export const overview = HttpApiGroup.make("overview").add(
  HttpApiEndpoint.get("get", "/api/v1/overview", {
    query: { window: Schema.optionalKey(OverviewWindow) },
    success: Overview,
    error: problems()
  })
)
