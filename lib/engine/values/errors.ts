import * as Schema from "effect/Schema"

/** A value is too large to store, or an id or a name is not one that can be stored. */
export class LimitExceeded extends Schema.TaggedError<LimitExceeded>()("signalbox/LimitExceeded", {
  code: Schema.Literals(["value_too_large", "name_invalid"]),
  message: Schema.String
}) {}

/** The defect of starting a flow that the engine does not have. */
export class FlowNotRegistered extends Schema.TaggedError<FlowNotRegistered>()("signalbox/FlowNotRegistered", {
  code: Schema.tag("flow_not_registered"),
  flowName: Schema.String,
  message: Schema.String
}) {}

/** The defect of a step whose recorded outcome is damaged. The step is not run again. */
export class AttemptEvidenceQuarantined extends Schema.TaggedError<AttemptEvidenceQuarantined>()(
  "@smthrs/engine-store/AttemptEvidenceQuarantined",
  { code: Schema.tag("attempt_evidence_quarantined"), actionName: Schema.String, message: Schema.String }
) {}

/** The defect of a step that puts a durable wait under `Effect.race`, `Effect.timeout` or their kin. */
export class DurableWaitInRace extends Schema.TaggedError<DurableWaitInRace>()("signalbox/DurableWaitInRace", {
  code: Schema.tag("durable_wait_in_race"),
  actionName: Schema.String,
  message: Schema.String
}) {}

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
