/** One command for many runs. */
import * as HttpApiEndpoint from "effect/http-api/HttpApiEndpoint"
import * as HttpApiGroup from "effect/http-api/HttpApiGroup"
import * as Schema from "effect/Schema"
import { commandProblems, NextCursor, OptionalText, pageQuery, Reason, problems, Time } from "./common.ts"
import { RunFilter } from "./filter.ts"

const BulkAction = Schema.Literals(["resume", "cancel", "quarantine"])

/** Names its runs by either `ids` or `filter`. A quarantine needs a `reason`. */
export const BulkRequest = Schema.Struct({
  action: BulkAction,
  reason: Reason,
  ids: Schema.optionalKey(Schema.Array(Schema.String).check(Schema.isMaxLength(10_000))),
  filter: Schema.optionalKey(RunFilter),
  /** From a count of the filter. Without it, the command takes the runs that exist when it is given. */
  asOf: Schema.optionalKey(Schema.Int),
  /** The count that was confirmed. If the filter now matches more runs, none is touched. */
  atMost: Schema.optionalKey(Schema.Int.check(Schema.isBetween({ minimum: 0, maximum: 10_000 }))),
  /** For a resume, from its preview. A run whose preview no longer holds, or that is not among them, is refused. */
  states: Schema.optionalKey(
    Schema.Array(Schema.Struct({ id: Schema.String, state: Schema.String })).check(Schema.isMaxLength(10_000))
  )
})
export type BulkRequest = typeof BulkRequest.Type

/** A bulk command and how far it has got. It has ended once there is a `finishedAt`. */
export const BulkCommand = Schema.Struct({
  id: Schema.String,
  action: BulkAction,
  actor: Schema.String,
  /** `total` grows while it is `selecting`. It is `stopped` by a person or by its author's loss of access, and
   * `interrupted` by a fault or the end of its process. */
  state: Schema.Literals(["selecting", "running", "finished", "stopped", "interrupted"]),
  total: Schema.Int,
  done: Schema.Int,
  refused: Schema.Int,
  createdAt: Time,
  finishedAt: Schema.optionalKey(Time)
}).annotate({ identifier: "BulkCommand" })
export type BulkCommand = typeof BulkCommand.Type

const BulkOutcome = Schema.Literals(["pending", "done", "refused"])

/** What became of one run. `code` and `message` say why it was refused. */
export const BulkResult = Schema.Struct({
  runId: Schema.String,
  outcome: BulkOutcome,
  code: OptionalText,
  message: OptionalText
})
export type BulkResult = typeof BulkResult.Type

/** Narrows the results of a bulk command. */
export const BulkResultQuery = Schema.Struct({ outcome: Schema.optionalKey(BulkOutcome), ...pageQuery })
export type BulkResultQuery = typeof BulkResultQuery.Type

/** One page of results, in the order in which the runs are dealt with. */
export const BulkResultPage = Schema.Struct({ items: Schema.Array(BulkResult), nextCursor: NextCursor })
export type BulkResultPage = typeof BulkResultPage.Type

const one = { params: { id: Schema.String }, error: problems(404) }

/** The routes about bulk commands. */
export const bulk = HttpApiGroup.make("bulk").add(
  HttpApiEndpoint.post("start", "/api/v1/bulk", { payload: BulkRequest, success: BulkCommand, error: commandProblems }),
  HttpApiEndpoint.get("get", "/api/v1/bulk/:id", { ...one, success: BulkCommand }),
  HttpApiEndpoint.get("results", "/api/v1/bulk/:id/results", {
    ...one,
    query: BulkResultQuery,
    success: BulkResultPage
  }),
  HttpApiEndpoint.post("stop", "/api/v1/bulk/:id/stop", { ...one, success: BulkCommand })
)
