import * as Schema from "effect/Schema"

/** The defect of a step that changed `paths`, which its `hard` file boundary does not allow. */
export class FileBoundaryViolated extends Schema.TaggedError<FileBoundaryViolated>()("signalbox/FileBoundaryViolated", {
  code: Schema.tag("file_boundary_violated"),
  actionName: Schema.String,
  paths: Schema.Array(Schema.String),
  message: Schema.String
}) {}

/** A snapshot could not be taken, or is missing or damaged. */
export class SnapshotFailed extends Schema.TaggedError<SnapshotFailed>()("signalbox/SnapshotFailed", {
  code: Schema.tag("snapshot_failed"),
  message: Schema.String
}) {}
