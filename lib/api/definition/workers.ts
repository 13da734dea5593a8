/** The processes that drive runs. */
import * as HttpApiEndpoint from "effect/http-api/HttpApiEndpoint"
import * as HttpApiGroup from "effect/http-api/HttpApiGroup"
import * as Schema from "effect/Schema"
import { problems, Time } from "./common.ts"

/** One process. It drives `active` runs of at most `capacity`. `isSelf` marks the one that gave this reply. */
export const Worker = Schema.Struct({
  id: Schema.String,
  host: Schema.String,
  pid: Schema.Int,
  state: Schema.Literals(["starting", "working", "draining", "silent"]),
  flows: Schema.Array(Schema.String),
  active: Schema.Int,
  capacity: Schema.Int,
  startedAt: Time,
  seenAt: Time,
  isSelf: Schema.Boolean
}).annotate({ identifier: "Worker" })
export type Worker = typeof Worker.Type

/** A flow that open `runs` need and no working process has. `stopped` of them have already parked for want of it. */
export const MissingFlow = Schema.Struct({ flow: Schema.String, runs: Schema.Int, stopped: Schema.Int })
export type MissingFlow = typeof MissingFlow.Type

/** Every worker on the database, oldest first. */
export const WorkerList = Schema.Struct({
  items: Schema.Array(Worker),
  missingFlows: Schema.Array(MissingFlow),
  database: Schema.Literals(["sqlite", "postgres"])
})
export type WorkerList = typeof WorkerList.Type

/** The route about workers. */
export const workers = HttpApiGroup.make("workers").add(
  HttpApiEndpoint.get("list", "/api/v1/workers", { success: WorkerList, error: problems() })
)
