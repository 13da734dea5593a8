/** What the API says of a run's undos. */
import * as Schema from "effect/Schema"
import { OptionalText } from "./common.ts"

/** Names an undo by the action or flow that it undoes, and by the first one that it calls. */
export const UndoName = Schema.Struct({ action: OptionalText, undoAction: OptionalText })
export type UndoName = typeof UndoName.Type

/** An undo, with the round and the id of its `Undo` node. */
export const PlacedUndo = Schema.Struct({ ...UndoName.fields, round: Schema.Int, node: Schema.String })
export type PlacedUndo = typeof PlacedUndo.Type

/** An `owed` undo has not begun, and runs if its run fails or is cancelled. A `skipped` one was dealt with by hand. */
export const RunUndo = Schema.Struct({
  ...PlacedUndo.fields,
  /** It has one once it has begun. A skip names it. */
  id: Schema.optionalKey(Schema.Int),
  state: Schema.Literals(["owed", "undoing", "failed", "undone", "skipped"]),
  skippedBy: OptionalText
}).annotate({ identifier: "RunUndo" })
export type RunUndo = typeof RunUndo.Type

/** A run's undos in the order in which they run: the last 200 that have begun, and the next 200 that are owed. */
export const RunUndos = Schema.Struct({
  items: Schema.Array(RunUndo),
  /** How many began before these. */
  earlier: Schema.Int,
  hasMore: Schema.Boolean
})
export type RunUndos = typeof RunUndos.Type

/** A run has failed or been cancelled, and takes that status once its undos have run. */
export const RunUndoing = Schema.Struct({
  endsAs: Schema.Literals(["failed", "cancelled"]),
  /** One line of the failure. */
  error: OptionalText,
  /** There is none while it waits for its children to end, or for a person to decide an unknown outcome. */
  current: Schema.optionalKey(RunUndo)
})
export type RunUndoing = typeof RunUndoing.Type
