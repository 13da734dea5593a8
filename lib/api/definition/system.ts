/** Health, live updates and the API's own description. */
import * as HttpApiEndpoint from "effect/http-api/HttpApiEndpoint"
import * as HttpApiGroup from "effect/http-api/HttpApiGroup"
import * as HttpApiSchema from "effect/http-api/HttpApiSchema"
import * as Schema from "effect/Schema"
import { unguarded } from "./account.ts"
import { Problem, problems } from "./common.ts"

/** The data of one Server-Sent Event: the runs that changed or, when `everything` is true, too many to name. */
export const Change = Schema.Struct({ everything: Schema.Boolean, runs: Schema.Array(Schema.String) })
export type Change = typeof Change.Type

/** Where an `EventSource` gets a `Change` as each `message`. */
export const eventsPath = "/api/v1/events"

/** What is wrong with the flows as last saved: none have loaded, earlier ones still run, or an error was not caught. */
export const LoadProblem = Schema.Struct({
  kind: Schema.Literals(["not_loaded", "not_reloaded", "uncaught"]),
  message: Schema.String
})
export type LoadProblem = typeof LoadProblem.Type

/** `reloads` is true under `signalbox dev`. Only operators and admins are told of a `problem`. */
export const DevStatus = Schema.Struct({ reloads: Schema.Boolean, problem: Schema.optionalKey(LoadProblem) })
export type DevStatus = typeof DevStatus.Type

/** The page that describes every route. */
export const referencePath = "/api/docs"

/** The routes about the server itself. */
export const system = HttpApiGroup.make("system").add(
  HttpApiEndpoint.get("health", "/api/health", {
    success: Schema.Struct({ status: Schema.Literal("ok") }),
    error: Problem.pipe(HttpApiSchema.status(503))
  }).annotateMerge(unguarded),
  HttpApiEndpoint.get("reference", referencePath, {
    success: Schema.String.pipe(HttpApiSchema.asText({ contentType: "text/html" })),
    error: problems()
  }),
  HttpApiEndpoint.get("openapi", "/api/openapi.json", { success: Schema.JsonObject, error: problems() }),
  HttpApiEndpoint.get("dev", "/api/v1/dev", { success: DevStatus, error: problems() }),
  HttpApiEndpoint.get("events", eventsPath, { success: HttpApiSchema.StreamSse({ data: Change }), error: problems() })
)
