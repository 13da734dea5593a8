/** Declaring a durable deferred. */
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { CurrentAttempt } from "../Action/context.ts"
import { jsonCodec } from "../codec.ts"

const TypeId = "@smthrs/flow/DurableDeferred"

/** Any deferred, by name alone. */
export interface Any {
  readonly [TypeId]: typeof TypeId
  readonly name: string
}

/** Any deferred, with its schemas. */
export interface AnyWithProps extends Any {
  readonly successSchema: Schema.Constraint
  readonly errorSchema: Schema.Constraint
  readonly exitSchema: Schema.Top
}

/** A named place in an execution where one exit is recorded, from inside or outside it. */
export interface DurableDeferred<
  Success extends Schema.Constraint,
  Error extends Schema.Constraint = Schema.Never
> extends AnyWithProps {
  readonly successSchema: Success
  readonly errorSchema: Error
  readonly exitSchema: Schema.Exit<Schema.toCodecJson<Success>, Schema.toCodecJson<Error>, Schema.Defect>
  /** A deferred of its own for the running attempt. */
  readonly withActionAttempt: Effect.Effect<DurableDeferred<Success, Error>>
}

/** Declares a deferred. By default it holds no value and cannot fail. */
export const make = <Success extends Schema.Constraint = Schema.Void, Error extends Schema.Constraint = Schema.Never>(
  name: string,
  options?: { readonly success?: Success | undefined; readonly error?: Error | undefined }
): DurableDeferred<Success, Error> => {
  const successSchema = (options?.success ?? Schema.Void) as Success
  const errorSchema = (options?.error ?? Schema.Never) as Error
  return {
    [TypeId]: TypeId,
    name,
    successSchema,
    errorSchema,
    get exitSchema() {
      return Schema.Exit(jsonCodec(successSchema), jsonCodec(errorSchema), Schema.Defect())
    },
    withActionAttempt: Effect.map(CurrentAttempt, (attempt) => make(`${name}/${attempt}`, options))
  }
}
