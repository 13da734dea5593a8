/** What has happened in a run: as a list of events, and as spans of time. */
import * as Schema from "effect/Schema"
import { NextCursor, OptionalText, pageQuery, Tier, Time } from "./common.ts"

/** The `command` events are what people did. A run that the engine holds now has a `quarantined` event. */
export const EventKind = Schema.Literals([
  "run_started",
  "round_started",
  "undoing_started",
  "undo_started",
  "run_completed",
  "run_failed",
  "run_cancelled",
  "step_started",
  "step_waiting",
  "step_succeeded",
  "step_failed",
  "step_unknown",
  "step_cleared",
  "loop_started",
  "item_failed",
  "cleanup_lost",
  "wait_opened",
  "wait_ended",
  "wait_withdrawn",
  "quarantined",
  "command",
  "damaged"
])
export type EventKind = typeof EventKind.Type

/** One thing that happened. A quick sealed step has no `step_started`. */
export const RunEvent = Schema.Struct({
  id: Schema.String,
  at: Time,
  kind: EventKind,
  round: Schema.optionalKey(Schema.Int),
  /** True if it is part of undoing the work of that round. */
  inUndo: Schema.optionalKey(Schema.Boolean),
  node: OptionalText,
  /** The action, flow, question or signal that it is about. */
  subject: OptionalText,
  attempt: Schema.optionalKey(Schema.Int),
  /** The person or token who did it. */
  actor: OptionalText,
  /** What the actor did: `resume`, `cancel`, `quarantine`, `signal`, `answer` or `decide`. */
  command: OptionalText,
  /** A wait's reason, a quarantine's cause, the verdict of a `decide`, or the status that an undoing ends in. */
  reason: OptionalText,
  /** One line of an error, the engine's account of a quarantine, or the reason that the actor gave. */
  message: OptionalText,
  /** The number of items in a loop that has started. */
  total: Schema.optionalKey(Schema.Int),
  durationMs: Schema.optionalKey(Schema.Finite),
  /** When a failed step is tried again, or a wait is due. */
  until: Schema.optionalKey(Time),
  childId: OptionalText,
  taskId: OptionalText
}).annotate({ identifier: "RunEvent" })
export type RunEvent = typeof RunEvent.Type

/** Asks for one page of events, by default the oldest. */
export const HistoryQuery = Schema.Struct({
  order: Schema.optionalKey(Schema.Literals(["oldest", "newest"])),
  ...pageQuery
})
export type HistoryQuery = typeof HistoryQuery.Type

/** One page of events. */
export const HistoryPage = Schema.Struct({ items: Schema.Array(RunEvent), nextCursor: NextCursor })
export type HistoryPage = typeof HistoryPage.Type

/** An attempt of a step, a wait or a loop. One that is `running` or `waiting` has no `finishedAt`, nor has one that was lost. */
export const Span = Schema.Struct({
  id: Schema.String,
  kind: Schema.Literals(["attempt", "wait", "loop"]),
  state: Schema.Literals(["running", "waiting", "succeeded", "failed", "abandoned", "unknown", "cleared"]),
  round: Schema.Int,
  /** True if it is part of undoing the work of that round. */
  inUndo: Schema.optionalKey(Schema.Boolean),
  node: OptionalText,
  /** The action, flow, question or signal. */
  subject: OptionalText,
  attempt: Schema.optionalKey(Schema.Int),
  tier: Schema.optionalKey(Tier),
  /** A wait's reason. */
  reason: OptionalText,
  startedAt: Time,
  finishedAt: Schema.optionalKey(Time),
  /** When a failed step is tried again, or a wait is due. */
  until: Schema.optionalKey(Time),
  /** The person who ended the wait, or decided the attempt. */
  actor: OptionalText,
  childId: OptionalText
}).annotate({ identifier: "Span" })
export type Span = typeof Span.Type

/** Asks for one page of spans, of all rounds, of one, or of the item at the address `item`. */
export const TimelineQuery = Schema.Struct({
  round: Schema.optionalKey(Schema.Int.check(Schema.isGreaterThanOrEqualTo(0))),
  item: OptionalText,
  ...pageQuery
})
export type TimelineQuery = typeof TimelineQuery.Type

/** One page of spans, in the order in which they began. `total` counts every page. */
export const TimelinePage = Schema.Struct({
  items: Schema.Array(Span),
  nextCursor: NextCursor,
  total: Schema.Int,
  /** True when the run's loops are long, so that each is one span. Ask for an `item` to get its spans. */
  itemsLeftOut: Schema.optionalKey(Schema.Boolean)
})
export type TimelinePage = typeof TimelinePage.Type
