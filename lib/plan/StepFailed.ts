/** The error that any step can fail with, and so no declaration names. */
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"

/**
 * The last attempt of a step threw something that its action does not declare, or passed its `timeout`.
 * `Node.catch` sees it, and no flow needs to declare it.
 */
export class StepFailed extends Schema.TaggedError<StepFailed>()("signalbox/StepFailed", {
  code: Schema.Literals(["threw", "timed_out"]),
  actionName: Schema.String,
  message: Schema.String,
  /** The step is irreversible and got no answer, so its effect may have happened. `message` then says so too. */
  mayHaveTakenEffect: Schema.Boolean.pipe(Schema.withConstructorDefault(Effect.succeed(false))),
  /** What was thrown, as JSON. An Error has its `name`, `message`, `stack`, `cause` and own fields. */
  cause: Schema.optionalKey(Schema.Json)
}) {}

const isStored = Schema.is(Schema.toEncoded(StepFailed))

/** The error as it is stored, if it is a `StepFailed`. */
export const stepFailureIn = (json: unknown): typeof StepFailed.Encoded | undefined =>
  isStored(json) ? json : undefined
