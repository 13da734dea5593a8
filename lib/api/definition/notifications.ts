/** Which channels are on, and how their deliveries have fared. */
import * as HttpApiEndpoint from "effect/http-api/HttpApiEndpoint"
import * as HttpApiGroup from "effect/http-api/HttpApiGroup"
import * as Schema from "effect/Schema"
import { commandProblems, NextCursor, OptionalText, pageQuery, problems, Reason, Time } from "./common.ts"

const ChannelName = Schema.Literals(["webhook", "slack", "mail"])
const DeliveryState = Schema.Literals(["failed", "retrying", "waiting", "delivered", "dropped"])
const Counts = Schema.Record(DeliveryState, Schema.Int)

/** One way of sending notices. No address or secret is in it. */
export const Channel = Schema.Struct({ name: ChannelName, on: Schema.Boolean, counts: Counts })
export type Channel = typeof Channel.Type

/** One notice on one channel. `problem` says why its last attempt failed, or why it was dropped. */
export const Delivery = Schema.Struct({
  id: Schema.String,
  kind: Schema.Literals([
    "question.opened",
    "question.reassigned",
    "question.deadline_near",
    "run.failed",
    "run.quarantined",
    "run.rollback_owed"
  ]),
  channel: ChannelName,
  recipient: OptionalText,
  runId: OptionalText,
  flow: OptionalText,
  taskId: OptionalText,
  state: DeliveryState,
  attempts: Schema.Int,
  problem: OptionalText,
  createdAt: Time,
  triedAt: Schema.optionalKey(Time),
  nextAttemptAt: Schema.optionalKey(Time)
}).annotate({ identifier: "Delivery" })
export type Delivery = typeof Delivery.Type

/** One page of deliveries, failures first. `total` and `counts` are of every page. */
export const DeliveryPage = Schema.Struct({
  items: Schema.Array(Delivery),
  nextCursor: NextCursor,
  total: Schema.Int,
  counts: Counts
})
export type DeliveryPage = typeof DeliveryPage.Type

/** The routes about notifications. */
export const notifications = HttpApiGroup.make("notifications").add(
  HttpApiEndpoint.get("channels", "/api/v1/channels", {
    success: Schema.Struct({ items: Schema.Array(Channel) }),
    error: problems()
  }),
  HttpApiEndpoint.get("deliveries", "/api/v1/deliveries", {
    query: pageQuery,
    success: DeliveryPage,
    error: problems()
  }),
  HttpApiEndpoint.post("retry", "/api/v1/deliveries/:id/retry", {
    params: { id: Schema.String },
    payload: Schema.Struct({ reason: Reason }),
    error: commandProblems
  })
)
