import * as HttpApiEndpoint from "effect/http-api/HttpApiEndpoint"
import * as HttpApiGroup from "effect/http-api/HttpApiGroup"
import * as Schema from "effect/Schema"
import { problems } from "./common.ts"

/** A flow that can be started. */
export const FlowSummary = Schema.Struct({
  name: Schema.String,
  /** Empty when the flow declares none. */
  description: Schema.String,
  /** The JSON Schema (2020-12) of the payload's JSON form. Secrets are marked `writeOnly`. */
  payloadSchema: Schema.JsonObject
}).annotate({ identifier: "Flow" })
export type FlowSummary = typeof FlowSummary.Type

/** The routes about flows. */
export const flows = HttpApiGroup.make("flows").add(
  HttpApiEndpoint.get("list", "/api/v1/flows", {
    success: Schema.Struct({ items: Schema.Array(FlowSummary) }),
    error: problems()
  })
)
