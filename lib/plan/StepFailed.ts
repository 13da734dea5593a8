/** The error that any step can fail with, and so no declaration names. */
import * as Schema from "effect/Schema"

/**
 * The last attempt of a step threw something that its action does not declare, or passed its `timeout`.
 * `Node.catch` sees it, and no flow needs to declare it. The step's effect may have happened all the same.
 */
export class StepFailed extends Schema.TaggedError<StepFailed>()("signalbox/StepFailed", {
  code: Schema.Literals(["threw", "timed_out"]),
  actionName: Schema.String,
  message: Schema.String,
  /** What was thrown, as JSON. An Error has its `name`, `message`, `stack`, `cause` and own fields. */
  cause: Schema.optionalKey(Schema.Json)
}) {}

const isStored = Schema.is(Schema.toEncoded(StepFailed))

/** The error as it is stored, if it is a `StepFailed`. */
export const stepFailureIn = (json: unknown): typeof StepFailed.Encoded | undefined =>
  isStored(json) ? json : undefined
