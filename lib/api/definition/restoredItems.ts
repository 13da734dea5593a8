/** Queue items that came from a backup and belong to no open run. */
import * as HttpApiEndpoint from "effect/http-api/HttpApiEndpoint"
import * as HttpApiGroup from "effect/http-api/HttpApiGroup"
import * as Schema from "effect/Schema"
import { commandProblems, OptionalText, problems, Reason } from "./common.ts"

/** How many items of each queue a restore has put on hold. */
export const RestoredItems = Schema.Struct({
  items: Schema.Array(Schema.Struct({ queue: Schema.String, count: Schema.Int }))
})
export type RestoredItems = typeof RestoredItems.Type

const decision = {
  payload: Schema.Struct({ queue: OptionalText, reason: Reason }),
  success: Schema.Struct({ count: Schema.Int }),
  error: commandProblems
}

/** The routes about those items. */
export const restoredItems = HttpApiGroup.make("restoredItems").add(
  HttpApiEndpoint.get("list", "/api/v1/restored-items", { success: RestoredItems, error: problems() }),
  HttpApiEndpoint.post("release", "/api/v1/restored-items/release", decision),
  HttpApiEndpoint.post("drop", "/api/v1/restored-items/drop", decision)
)
