/** The JSON form of declared schemas, which is how every value is stored. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import { memoize } from "effect/Function"
import * as Schema from "effect/Schema"
import { asPlainJson } from "./asPlainJson.ts"
import { failureSchemaOf } from "./builtInErrors.ts"

const codecs = new WeakMap<Schema.Constraint, unknown>()

/** `Schema.toCodecJson`, derived once a schema. */
export const jsonCodec = <S extends Schema.Constraint>(schema: S): Schema.toCodecJson<S> => {
  if (!codecs.has(schema)) codecs.set(schema, Schema.toCodecJson(schema))
  return codecs.get(schema) as Schema.toCodecJson<S>
}

// Effect's JSON form of Unknown refuses `undefined`, which is what every step without a result gives.
const isOpen = ({ ast }: Schema.Constraint) => ast._tag === "Unknown" && !ast.checks && !ast.encoding

// Whoever erased a schema's type has already collected its services, in `toLayer` or `execute`.
const parsersOf = memoize((schema: Schema.Constraint) => {
  const codec = jsonCodec(isOpen(schema) ? Schema.Any : schema) as unknown as Schema.Codec<unknown, Schema.Json>
  return { encode: Schema.encodeUnknownEffect(codec), decode: Schema.decodeUnknownEffect(codec) }
})

const guardOf = memoize((schema: Schema.Top) => Schema.is(schema))

/** A field of any JSON takes neither an error that a plan has caught, nor the `undefined` of a step with no result. */
const orAsPlainJson = <A, E>(
  schema: Schema.Constraint,
  convert: (value: unknown) => Effect.Effect<A, E>,
  value: unknown
): Effect.Effect<A, E> =>
  Effect.catchEager(convert(value), (error) => {
    const plain = asPlainJson(schema, value)
    return Object.is(plain, value) ? Effect.fail(error) : Effect.mapErrorEager(convert(plain), () => error)
  })

export const encodeJson = (schema: Schema.Constraint, value: unknown): Effect.Effect<Schema.Json, Schema.SchemaError> =>
  orAsPlainJson(schema, parsersOf(schema).encode, value)

export const decodeJson = (schema: Schema.Constraint, json: unknown): Effect.Effect<unknown, Schema.SchemaError> =>
  parsersOf(schema).decode(json)

/** The schemas of what something succeeds and fails with. */
export interface OutcomeSchemas {
  readonly successSchema: Schema.Constraint
  readonly errorSchema: Schema.Constraint
}

type Convert<A> = (part: "result" | "failure", schema: Schema.Constraint, value: unknown) => Effect.Effect<A>

const convertOutcome = <A, R>(
  effect: Effect.Effect<unknown, unknown, R>,
  schemas: OutcomeSchemas,
  convert: Convert<A>
) =>
  Effect.matchCauseEffect(effect, {
    onSuccess: (value) => convert("result", schemas.successSchema, value),
    onFailure: (cause) =>
      Effect.flatMap(
        Effect.forEach(cause.reasons, (reason) =>
          Cause.isFailReason(reason)
            ? Effect.map(
                convert("failure", failureSchemaOf(schemas.errorSchema, reason.error), reason.error),
                Cause.makeFailReason
              )
            : Effect.succeed<Cause.Reason<A>>(reason)
        ),
        (reasons) => Effect.failCause(Cause.fromReasons(reasons))
      )
  })

const isOurError = (value: unknown) =>
  value instanceof Error && String(Reflect.get(value, "_tag")).startsWith("@smthrs/")

/** Puts a result or failure in JSON form. One that does not fit its schema is a defect which names `subject`. */
export const encodeOutcome = <R>(
  effect: Effect.Effect<unknown, unknown, R>,
  schemas: OutcomeSchemas,
  subject: string
): Effect.Effect<Schema.Json, Schema.Json, R> =>
  convertOutcome(effect, schemas, (part, schema, value) =>
    // Data that only looks like a built-in error is the declared schema's to encode.
    Effect.catchEager(
      encodeJson(part === "result" || value instanceof Error ? schema : schemas.errorSchema, value),
      ({ message }) => {
        // No schema is expected to declare the library's own refusals.
        if (part === "failure" && isOurError(value)) return Effect.die(value)
        const cause = value instanceof Error ? { cause: value } : undefined
        return Effect.die(new TypeError(`The ${part} of ${subject} does not fit its schema: ${message}`, cause))
      }
    )
  )

/** The reverse of `encodeOutcome`. `onUnfit` says what becomes of a value that no longer decodes. */
export const decodeOutcome = (
  effect: Effect.Effect<unknown, unknown>,
  schemas: OutcomeSchemas,
  onUnfit: (error: Schema.SchemaError) => Effect.Effect<never> = Effect.die
): Effect.Effect<unknown, unknown> =>
  convertOutcome(effect, schemas, (_, schema, json) => Effect.catchEager(decodeJson(schema, json), onUnfit))

/** Checks a constructor's input and fills in its defaults. */
export const construct = (schema: Schema.Top, input: unknown): Effect.Effect<unknown, Schema.SchemaError> =>
  Effect.mapErrorEager(
    orAsPlainJson(schema, (given) => schema.makeEffect(given), input),
    (issue) => new Schema.SchemaError(issue)
  )

export class UnfitPayload extends TypeError {}

export const unfitPayload = (subject: string, { message }: Schema.SchemaError): TypeError =>
  new UnfitPayload(`The payload of ${subject} does not fit its schema: ${message}`)

/** `Node.succeed` and `Node.fail` flatten class instances to JSON. This gives them their declared type back. */
export const revive = (schema: Schema.Top, value: unknown): Effect.Effect<unknown> =>
  guardOf(schema)(value) ? Effect.succeed(value) : Effect.orElseSucceed(decodeJson(schema, value), () => value)

/** A struct schema, as a flow or an action takes for its payload. */
export interface AnyStructSchema extends Schema.Top {
  readonly fields: Schema.Struct.Fields
}

export type PayloadInput = Schema.Struct.Fields | AnyStructSchema

export type PayloadSchemaOf<Payload extends PayloadInput> = Payload extends Schema.Struct.Fields
  ? Schema.Struct<Payload>
  : Payload

export const payloadSchemaOf = <Payload extends PayloadInput>(payload: Payload): PayloadSchemaOf<Payload> =>
  (Schema.isSchema(payload) ? payload : Schema.Struct(payload)) as PayloadSchemaOf<Payload>

/** Every service that the schema needs, in either direction. */
export type CodecServices<S extends Schema.Constraint> = S["DecodingServices"] | S["EncodingServices"]
