/** Counting and exporting the runs that match a filter, and each person's saved views. */
import * as HttpApiEndpoint from "effect/http-api/HttpApiEndpoint"
import * as HttpApiGroup from "effect/http-api/HttpApiGroup"
import * as HttpApiSchema from "effect/http-api/HttpApiSchema"
import * as Schema from "effect/Schema"
import { downloadPath, problems } from "./common.ts"
import { RunFilter, RunSort } from "./filter.ts"

/** How many runs match. Counting stops at 10,000, and `capped` then says that there are more. */
export const RunCount = Schema.Struct({
  count: Schema.Int,
  capped: Schema.Boolean,
  /** Give this to a bulk command, so that it leaves alone the runs that start after the count. */
  asOf: Schema.Int
})
export type RunCount = typeof RunCount.Type

/** Asks for every run that matches, as a file. */
export const ExportQuery = Schema.Struct({
  ...RunFilter.fields,
  sort: Schema.optionalKey(RunSort),
  format: Schema.Literals(["json", "csv"])
})
export type ExportQuery = typeof ExportQuery.Type

const exportRoute = "/api/v1/run-export"

/** The address that downloads an export, for a link. */
export const exportPath = (query: ExportQuery): string => downloadPath(exportRoute, query)

const viewFields = {
  name: Schema.String.check(Schema.isMaxLength(100)),
  /** The query string of the console's list of runs. The server does not read it. */
  query: Schema.String.check(Schema.isMaxLength(8_192))
}

/** A list that a person has named. */
export const SavedView = Schema.Struct({ id: Schema.String, ...viewFields })
export type SavedView = typeof SavedView.Type

/** The routes about lists of runs. They lie outside `/runs/`, where any word may be an id. */
export const lists = HttpApiGroup.make("lists").add(
  HttpApiEndpoint.get("count", "/api/v1/run-count", { query: RunFilter, success: RunCount, error: problems(503) }),
  HttpApiEndpoint.get("export", exportRoute, {
    query: ExportQuery,
    success: [Schema.Array(Schema.JsonObject), Schema.String.pipe(HttpApiSchema.asText({ contentType: "text/csv" }))],
    error: problems(503)
  }),
  HttpApiEndpoint.get("views", "/api/v1/views", {
    success: Schema.Struct({ items: Schema.Array(SavedView) }),
    error: problems()
  }),
  HttpApiEndpoint.post("saveView", "/api/v1/views", {
    payload: Schema.Struct(viewFields),
    success: SavedView,
    error: problems(409, 413, 422)
  }),
  HttpApiEndpoint.delete("deleteView", "/api/v1/views/:id", { params: { id: Schema.String }, error: problems(404) })
)
