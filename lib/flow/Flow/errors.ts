import * as Schema from "effect/Schema"

/** The defect of deriving an execution id from a payload that has no canonical form. */
export class ExecutionIdRequired extends Schema.TaggedError<ExecutionIdRequired>()("@smthrs/flow/ExecutionIdRequired", {
  code: Schema.tag("execution_id_required"),
  flowName: Schema.String
}) {}

/** The defect of a lineage that asks for more rounds than its first flow's `maxRounds`. */
export class MaxRoundsExceeded extends Schema.TaggedError<MaxRoundsExceeded>()("@smthrs/flow/MaxRoundsExceeded", {
  code: Schema.tag("max_rounds_exceeded"),
  flowName: Schema.String,
  lineageId: Schema.String,
  maxRounds: Schema.Number,
  roundOrdinal: Schema.Number,
  message: Schema.String
}) {}

/** The defect of an execution that had not settled when its `deadline` passed. */
export class DeadlineExceeded extends Schema.TaggedError<DeadlineExceeded>()("@smthrs/flow/DeadlineExceeded", {
  code: Schema.tag("deadline_exceeded"),
  flowName: Schema.String,
  executionId: Schema.String,
  deadlineMs: Schema.Number,
  startedAtMs: Schema.Number,
  message: Schema.String
}) {}
