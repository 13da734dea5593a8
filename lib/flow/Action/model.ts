/** The types of declared and inline actions. */
import type * as Cause from "effect/Cause"
import type * as Context from "effect/Context"
import type * as Duration from "effect/Duration"
import type * as Effect from "effect/Effect"
import type * as Layer from "effect/Layer"
import type * as Redacted from "effect/Redacted"
import type * as Schedule from "effect/Schedule"
import * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import type { ActionCallee } from "../../plan/ast.ts"
import type { Tier } from "../../plan/Effects.ts"
import type * as Node from "../../plan/Node.ts"
import type * as Planned from "../../plan/Planned.ts"
import type { StepKind } from "../../plan/stepKind.ts"
import type { BuiltInError } from "../builtInErrors.ts"
import type { AnyStructSchema, CodecServices } from "../codec.ts"
import type { FlowInstance } from "../FlowRuntime/instance.ts"
import type { FlowRuntime } from "../FlowRuntime/port.ts"
import type { RetryPolicy } from "../RetryPolicy.ts"
import type { InfraInterrupt } from "./errors.ts"
import type { FileBoundary } from "./FileBoundary.ts"
import type { Step } from "./Step.ts"

export const TypeId = "@smthrs/flow/Action"

/** What a caller says makes two invocations the same: a string, or a record of JSON. */
export const IdempotencyKey = Schema.Union([Schema.String, Schema.JsonObject])
export type IdempotencyKey = typeof IdempotencyKey.Type

/** A payload in which any value may be a planned one. */
export type PlannedPayload<A> = Planned.Of<A> | PlannedMembers<A>

type PlannedMembers<A> = A extends Date | Uint8Array | Redacted.Redacted<unknown>
  ? A
  : Schema.Json extends A
    ? A | PlannedJson
    : A extends Schema.JsonArray
      ? Schema.JsonArray extends A
        ? ReadonlyArray<PlannedJson>
        : { readonly [K in keyof A]: PlannedPayload<A[K]> }
      : A extends object
        ? Schema.JsonObject extends A
          ? string extends keyof A
            ? { readonly [key: string]: PlannedJson }
            : { readonly [K in keyof A]: PlannedPayload<A[K]> }
          : { readonly [K in keyof A]: PlannedPayload<A[K]> }
        : A

type PlannedJson =
  | Schema.Json
  | Planned.Of<unknown>
  | ReadonlyArray<PlannedJson>
  | { readonly [key: string]: PlannedJson }

/** The obligation to implement the action of this tag. `implement` or `toLayer` meets it. */
export interface Requirement<Tag extends string> {
  readonly _: "@smthrs/flow/Action/Requirement"
  readonly _tag: Tag
}

/** The services that a runtime gives every action body. */
export type Provided = FlowRuntime | FlowInstance | Scope.Scope

/** Any inline action, with its types erased. */
export interface Any {
  readonly [TypeId]: typeof TypeId
  readonly name: string
  readonly annotations: Context.Context<never>
  /** The body, with its result or failure in JSON form. */
  readonly executeEncoded: Effect.Effect<any, any, any>
}

/** What both forms of action say about how they run. */
export interface Policies {
  /** What running it again would mean: nothing (`sealed`, the default), undoing its files first, or a second effect. */
  readonly tier: Tier
  /** The result must be read from the record, because running again would give another. */
  readonly nondeterministic: boolean | undefined
  /** How often and when a failure is tried again. Without one, only a `StepFailed` is, by `RetryPolicy.transient`. */
  readonly retryPolicy: RetryPolicy | undefined
  /** How long each attempt may run, such as "30 seconds". Time parked on a wait does not count. */
  readonly timeout: Duration.Input | undefined
  /** How often the body runs again after an `InfraInterrupt`. */
  readonly interruptRetryPolicy: Schedule.Schedule<unknown, InfraInterrupt> | undefined
}

/** The payload that a declared action is dispatched with. */
interface Input {
  readonly schema: Schema.Top
  readonly json: Schema.Json
  /** The part of `json` that must not change under a step that has begun. */
  readonly identity: Schema.Json
  /** Whether `idempotencyKey` was computed from the payload. */
  readonly determinesKey: boolean
}

/** Any inline action, with all that a runtime needs to dispatch it. */
export interface AnyWithProps extends Any, Policies {
  /** `user`, unless it is one of the built-in actions. */
  readonly kind: StepKind
  readonly successSchema: Schema.Constraint
  readonly errorSchema: Schema.Constraint
  readonly exitSchemaPartial: Schema.Top
  readonly idempotencyKey: IdempotencyKey | undefined
  readonly fileBoundary: FileBoundary | undefined
  readonly metadata: unknown
  readonly implementationVersion: string | undefined
  readonly input: Input | undefined
}

/** A durable step that carries its own body, and is an Effect. */
export interface Action<
  Success extends Schema.Constraint = Schema.Void,
  Error extends Schema.Constraint = Schema.Never,
  R = never
>
  extends
    AnyWithProps,
    Effect.Effect<Success["Type"], Error["Type"], R | FlowRuntime | FlowInstance | CodecServices<Success | Error>> {
  readonly successSchema: Success
  readonly errorSchema: Error
  readonly exitSchema: Schema.Exit<Schema.toCodecJson<Success>, Schema.toCodecJson<Error>, Schema.Defect>
  /** Decodes an exit of `executeEncoded`, and leaves its defects as they are. */
  readonly exitSchemaPartial: Schema.Exit<Schema.toCodecJson<Success>, Schema.toCodecJson<Error>, Schema.Unknown>
  readonly execute: Effect.Effect<Success["Type"], Error["Type"], R | Provided>
  annotate<I, S>(key: Context.Key<I, S>, value: S): Action<Success, Error, R>
  annotateMerge<I>(annotations: Context.Context<I>): Action<Success, Error, R>
}

/** A declared action's implementation, as a driver uses it. */
export interface Implementation {
  readonly name: string
  readonly implementationVersion?: string | undefined
  /** Dispatches the action. `declaration` is the copy that the plan called, whose annotations then apply. */
  readonly action: (
    payload: unknown,
    declaration?: ActionCallee
  ) => Effect.Effect<unknown, unknown, FlowRuntime | FlowInstance>
  /** The author's function. Two implementations with the same one do not conflict. */
  readonly handler?: unknown
  /** It was given to `implement`, and not to `toLayer`. */
  readonly isPlainFunction?: boolean | undefined
  /** The action that it was written for. */
  readonly declaration?: ActionCallee | undefined
}

/** What an action's Effect may fail with besides its declared errors. `UnknownError` comes from `Effect.tryPromise`. */
export type Undeclared = InfraInterrupt | BuiltInError | Cause.UnknownError

/**
 * What `implement` takes. The result is checked when the step runs, so it may also be `unknown`, as that of
 * `reply.json()` is. With no `success` it may be anything, and is dropped.
 */
type ActionFunction<Payload, Result, Given> = unknown extends Given
  ? (payload: Payload, step: Step) => Promise<Given>
  : (payload: Payload, step: Step) => void extends Result ? unknown : Result | Promise<Result>

/** What `toLayer` takes. `Then` is inferred only from a promise, and turns a page of errors into one sentence. */
type EffectFunction<Payload, Body, Then> = [Then] extends [never]
  ? (payload: Payload) => Body
  : unknown extends Then
    ? (payload: Payload) => Body | { readonly then: Then }
    : "For an async function, use implement in place of toLayer"

/** The options of `implement` and `toLayer`. */
export interface ImplementOptions {
  /** It must be the one that the action declares. */
  readonly implementationVersion?: string | undefined
  /** Takes the place of another implementation of the action. */
  readonly override?: boolean | undefined
}

/** A named step of a plan. It holds no code: `implement` or `toLayer` attaches that. */
export interface Declared<
  Tag extends string,
  Payload extends AnyStructSchema,
  Success extends Schema.Top = Schema.Void,
  Error extends Schema.Top = Schema.Never,
  Requires = Requirement<Tag>
>
  extends ActionCallee, Policies {
  readonly name: Tag
  readonly payloadSchema: Payload
  readonly successSchema: Success
  readonly errorSchema: Error
  readonly idempotencyKey: IdempotencyKey | ((payload: Payload["Type"]) => IdempotencyKey) | undefined
  readonly fileBoundary: FileBoundary | ((payload: Payload["Type"]) => FileBoundary) | undefined
  readonly requirement: Context.Service<Requirement<Tag>, Implementation>
  /** Records a call in the plan. */
  readonly call: (
    payload: PlannedPayload<Payload["~type.make.in"]>
  ) => Node.Node<Success["Type"], Error["Type"], Requires>
  /**
   * Attaches the implementation, as a plain or async function. To fail the step, it throws a declared error. Anything
   * else that it throws is retried, and then fails the step with `StepFailed`.
   */
  readonly implement: <Given = never>(
    run: ActionFunction<Payload["Type"], Success["Type"], Given>,
    options?: ImplementOptions
  ) => Layer.Layer<Requires, never, CodecServices<Payload | Success | Error>>
  /** Attaches the implementation, as a function that gives an Effect. */
  readonly toLayer: <R = never, Then = never>(
    handler: EffectFunction<Payload["Type"], Effect.Effect<Success["Type"], Error["Type"] | Undeclared, R>, Then>,
    options?: ImplementOptions
  ) => Layer.Layer<Requires, never, Exclude<R, Provided> | CodecServices<Payload | Success | Error>>
  annotate<I, S>(key: Context.Key<I, S>, value: S): Declared<Tag, Payload, Success, Error, Requires>
  annotateMerge<I>(annotations: Context.Context<I>): Declared<Tag, Payload, Success, Error, Requires>
}
