/** The errors that any flow or action may fail with, whatever its `error` schema says. */
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import { StepFailed } from "../plan/StepFailed.ts"

/** A sleep that names no time, two times, or a number that is not one. */
export class SleepRequestInvalid extends Schema.TaggedError<SleepRequestInvalid>()("@smthrs/flow/SleepRequestInvalid", {
  code: Schema.Literals(["missing_deadline", "ambiguous_deadline", "invalid_deadline"]),
  message: Schema.String
}) {}

/** A wait that names no target, two targets, or a token that is malformed or belongs to another execution. */
export class WaitForRequestInvalid extends Schema.TaggedError<WaitForRequestInvalid>()(
  "@smthrs/flow/WaitForRequestInvalid",
  {
    code: Schema.Literals(["missing_target", "ambiguous_target", "malformed_token", "foreign_execution"]),
    message: Schema.String
  }
) {}

/** A question that ended without an answer: it could not be asked, every answer was refused, or its time ran out. */
export class HumanTaskFailed extends Schema.TaggedError<HumanTaskFailed>()("@smthrs/flow/HumanTaskFailed", {
  code: Schema.Literals(["request_invalid", "rejected", "timeout"]),
  task: Schema.String,
  attempts: Schema.Number,
  rejections: Schema.Array(Schema.String),
  message: Schema.String
}) {}

/** The last attempt was not satisfied. */
export class PollExhausted extends Schema.TaggedError<PollExhausted>()("@smthrs/flow/PollExhausted", {
  code: Schema.tag("poll_exhausted"),
  poll: Schema.String,
  attempts: Schema.Number,
  message: Schema.String
}) {}

const schemas = {
  "signalbox/StepFailed": StepFailed,
  "@smthrs/flow/SleepRequestInvalid": SleepRequestInvalid,
  "@smthrs/flow/WaitForRequestInvalid": WaitForRequestInvalid,
  "@smthrs/flow/HumanTaskFailed": HumanTaskFailed,
  "@smthrs/flow/PollExhausted": PollExhausted
}

/** An error that a flow may fail with and need not declare. */
export type BuiltInError = InstanceType<(typeof schemas)[keyof typeof schemas]>

/** The type of a run's failure. A flow that declares no error can still fail with a built-in one. */
export type FailureOf<Declared> = [Declared] extends [never] ? BuiltInError : Declared

const byTag = new Map<unknown, Schema.Top>(Object.entries(schemas))

/** The schema by which a failure is stored and read back. `error` may be the error itself or its JSON. */
export const failureSchemaOf = <S extends Schema.Constraint>(declared: S, error: unknown): S | Schema.Top => {
  const builtIn = Predicate.hasProperty(error, "_tag") ? byTag.get(error._tag) : undefined
  // A declared schema may have kept the tag of such an error, and dropped some of its fields.
  return builtIn && (Schema.is(builtIn)(error) || Schema.is(Schema.toEncoded(builtIn))(error)) ? builtIn : declared
}

/** What a body may fail with: what its flow lists in `error`, or a built-in error. */
export type DeclaredFlowError<Declared> = Declared | BuiltInError
