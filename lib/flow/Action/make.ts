/** Declaring an action, in either form. */
import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import { stepKindOf } from "../../plan/stepKind.ts"
import type { PayloadInput, PayloadSchemaOf } from "../codec.ts"
import { callerLocation } from "../declaredAt.ts"
import { checkedTimeout } from "./checkOptions.ts"
import { declare, type DeclaredOptions } from "./declared.ts"
import { FileBoundary } from "./FileBoundary.ts"
import { inline } from "./inline.ts"
import type { Action, Declared, IdempotencyKey, Policies, Provided, Undeclared } from "./model.ts"

/** What an inline action says about itself. */
export interface InlineOptions<
  Success extends Schema.Constraint,
  Error extends Schema.Constraint,
  R
> extends Partial<Policies> {
  readonly name: string
  readonly success?: Success | undefined
  readonly error?: Error | undefined
  readonly execute: Effect.Effect<NoInfer<Success>["Type"], NoInfer<Error>["Type"] | Undeclared, R>
  readonly idempotencyKey?: IdempotencyKey | undefined
  readonly fileBoundary?: FileBoundary | undefined
  /** Anything. If it has the shape of a file boundary and `fileBoundary` is absent, it is the boundary. */
  readonly metadata?: unknown
  readonly annotations?: Context.Context<never> | undefined
}

type ErasedOptions = DeclaredOptions<PayloadInput, Schema.Top, Schema.Top>

// Only the shape counts here, so that a boundary which contradicts itself is refused at dispatch and not ignored.
const isBoundary = Schema.is(Schema.Struct(FileBoundary.fields))

const makeInline = (options: InlineOptions<Schema.Top, Schema.Top, unknown>) => {
  const { name, execute, metadata, idempotencyKey, nondeterministic, retryPolicy, interruptRetryPolicy } = options
  return inline({
    name,
    kind: stepKindOf(name),
    execute,
    metadata,
    idempotencyKey,
    nondeterministic,
    retryPolicy,
    timeout: checkedTimeout(name, options.timeout),
    interruptRetryPolicy,
    successSchema: options.success ?? Schema.Void,
    errorSchema: options.error ?? Schema.Never,
    tier: options.tier ?? "sealed",
    fileBoundary: options.fileBoundary ?? (Predicate.isObject(metadata) && isBoundary(metadata) ? metadata : undefined),
    annotations: options.annotations ?? Context.empty(),
    implementationVersion: undefined,
    input: undefined
  })
}

/** With a tag, declares a step for plans to call. With options alone, makes a step that is itself an Effect. */
export function make<
  const Tag extends string,
  Payload extends PayloadInput,
  Success extends Schema.Top = Schema.Void,
  Error extends Schema.Top = Schema.Never
>(tag: Tag, options: DeclaredOptions<Payload, Success, Error>): Declared<Tag, PayloadSchemaOf<Payload>, Success, Error>
export function make<
  R,
  Success extends Schema.Constraint = Schema.Void,
  Error extends Schema.Constraint = Schema.Never
>(options: InlineOptions<Success, Error, R>): Action<Success, Error, Exclude<R, Provided>>
export function make(first: string | InlineOptions<Schema.Top, Schema.Top, unknown>, options?: ErasedOptions): unknown {
  return typeof first === "string" ? declare(first, options!, callerLocation()) : makeInline(first)
}

/** Declares a step whose implementation comes with the engine, so that calling it obliges nobody. */
export function makeSystem<
  const Tag extends string,
  Payload extends PayloadInput,
  Success extends Schema.Top = Schema.Void,
  Error extends Schema.Top = Schema.Never
>(
  tag: Tag,
  options: DeclaredOptions<Payload, Success, Error>
): Declared<Tag, PayloadSchemaOf<Payload>, Success, Error, never>
export function makeSystem(tag: string, options: ErasedOptions): unknown {
  return declare(tag, options, callerLocation())
}
