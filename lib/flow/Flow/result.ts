/** The three ways in which a round settles. */
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import type * as Exit from "effect/Exit"
import * as Predicate from "effect/Predicate"
import type { ExitEncoded } from "effect/rpc/RpcMessage"
import * as Schema from "effect/Schema"
import * as SchemaGetter from "effect/SchemaGetter"

const ResultTypeId = "@smthrs/flow/Flow/Result"

/** The deadline that a lineage's rounds share. It passes at `startedAtMs + deadlineMs`. */
export const LineageDeadline = Schema.Struct({ startedAtMs: Schema.Number, deadlineMs: Schema.Number })
export type LineageDeadline = typeof LineageDeadline.Type

/** The schema of a `Complete` with these success and error schemas. */
export interface CompleteSchema<
  Success extends Schema.Constraint,
  Error extends Schema.Constraint
> extends Schema.Codec<
  Complete<Success["Type"], Error["Type"]>,
  { readonly _tag: "Complete"; readonly exit: Exit.Exit<Success["Encoded"], Error["Encoded"]> },
  Success["DecodingServices"] | Error["DecodingServices"],
  Success["EncodingServices"] | Error["EncodingServices"]
> {
  readonly success: Success
  readonly error: Error
}

/** The round finished, with a success or a failure. */
export class Complete<A, E> extends Data.TaggedClass("Complete")<{ readonly exit: Exit.Exit<A, E> }> {
  get [ResultTypeId](): typeof ResultTypeId {
    return ResultTypeId
  }

  static Schema<Success extends Schema.Constraint, Error extends Schema.Constraint>(options: {
    readonly success: Success
    readonly error: Error
  }): CompleteSchema<Success, Error> {
    const fields = Schema.TaggedStruct("Complete", {
      exit: Schema.Exit(options.success, options.error, Schema.Defect())
    })
    const instance = Schema.declare(
      (value): value is Complete<Success["Type"], Error["Type"]> => value instanceof Complete
    )
    const schema = fields.pipe(
      Schema.decodeTo(instance, {
        decode: SchemaGetter.transformEffect(({ exit }) => Effect.succeed(new Complete({ exit }))),
        encode: SchemaGetter.transform(({ exit }) => ({ _tag: "Complete" as const, exit }))
      })
    )
    return Schema.make(schema.ast, { success: options.success, error: options.error })
  }
}

/** The round parked, and will be driven again. `cause` is the failure that it parked on, if any. */
export class Suspended extends Schema.Class<Suspended>("@smthrs/flow/Flow/Suspended")({
  _tag: Schema.tag("Suspended"),
  cause: Schema.optional(Schema.Cause(Schema.Never, Schema.Defect()))
}) {
  get [ResultTypeId](): typeof ResultTypeId {
    return ResultTypeId
  }
}

/** The round ended by opening the next one. `payload` is in its JSON form. */
export class Handoff extends Schema.Class<Handoff>("@smthrs/flow/Flow/Handoff")({
  _tag: Schema.tag("Handoff"),
  flow: Schema.NonEmptyString,
  capabilityCeilings: Schema.optional(Schema.Array(Schema.Array(Schema.String))),
  payload: Schema.Unknown,
  deadline: Schema.optional(LineageDeadline)
}) {
  get [ResultTypeId](): typeof ResultTypeId {
    return ResultTypeId
  }
}

/** How a round settled. */
export type Result<A, E> = Complete<A, E> | Suspended | Handoff

/** The schema of a `Result` with these success and error schemas. */
export const Result = <Success extends Schema.Constraint, Error extends Schema.Constraint>(options: {
  readonly success: Success
  readonly error: Error
}) => Schema.Union([Complete.Schema(options), Suspended, Handoff])

/** Whether a value is a `Result`. */
export const isResult = <A = unknown, E = unknown>(value: unknown): value is Result<A, E> =>
  Predicate.hasProperty(value, ResultTypeId)

/** A `Complete` in its JSON form. */
export interface CompleteEncoded<A, E> {
  readonly _tag: "Complete"
  readonly exit: ExitEncoded<A, E>
}

/** A `Result` in its JSON form. */
export type ResultEncoded<A, E> = CompleteEncoded<A, E> | typeof Suspended.Encoded | typeof Handoff.Encoded

/** The schema of any `Result` in its JSON form. */
export const ResultEncoded = Schema.toEncoded(
  Schema.toCodecJson(Result({ success: Schema.Any, error: Schema.Any }))
) as unknown as Schema.Codec<ResultEncoded<any, any>>
