import * as Schema from "effect/Schema"

/** A cancellation was not recorded: the store failed, or the runtime has no `interruptUnsafe`. */
export class CancelRequestFailed extends Schema.TaggedError<CancelRequestFailed>()("@smthrs/flow/CancelRequestFailed", {
  code: Schema.Literals(["cancel_request_failed", "unsafe_interrupt_unsupported"]),
  executionId: Schema.String,
  reason: Schema.String
}) {}

/** An execution would wait for itself. `path` runs from that execution, through those it waits for, back to it. */
export class FlowCycleDetected extends Schema.TaggedError<FlowCycleDetected>()("@smthrs/flow/FlowCycleDetected", {
  code: Schema.tag("flow_cycle_detected"),
  path: Schema.Array(Schema.String)
}) {}

/** `poll` was given an id that the runtime has no record of. */
export class FlowExecutionNotFound extends Schema.TaggedError<FlowExecutionNotFound>()(
  "@smthrs/flow/FlowExecutionNotFound",
  { code: Schema.tag("execution_not_found"), executionId: Schema.String }
) {}

/** An execution id was used again with another flow or another payload, or after retention deleted its run. */
export class ExecutionIdentityConflict extends Schema.TaggedError<ExecutionIdentityConflict>()(
  "@smthrs/flow/ExecutionIdentityConflict",
  {
    code: Schema.tag("execution_identity_conflict"),
    executionId: Schema.String,
    message: Schema.String,
    /** How and when the run ended, if retention has deleted it. */
    pruned: Schema.optionalKey(Schema.Struct({ status: Schema.String, finishedAt: Schema.Number }))
  }
) {}

/** The defect of a caller whose `suspendedRetryPolicy` ran out. The execution stays parked. */
export class SuspendedResumeGaveUp extends Schema.TaggedError<SuspendedResumeGaveUp>()(
  "@smthrs/flow/SuspendedResumeGaveUp",
  {
    code: Schema.tag("suspended_resume_gave_up"),
    flowName: Schema.String,
    executionId: Schema.String,
    attempt: Schema.Number,
    message: Schema.String
  }
) {}
