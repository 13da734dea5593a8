/** The type of a flow declaration. */
import type * as Context from "effect/Context"
import type * as Duration from "effect/Duration"
import type * as Effect from "effect/Effect"
import type * as Option from "effect/Option"
import type * as Schema from "effect/Schema"
import type { SourceLocation } from "../../plan/ast.ts"
import type * as Node from "../../plan/Node.ts"
import type * as Planned from "../../plan/Planned.ts"
import type * as Action from "../Action/model.ts"
import type { AnyStructSchema, CodecServices } from "../codec.ts"
import type {
  CancelRequestFailed,
  ExecutionIdentityConflict,
  FlowCycleDetected,
  FlowExecutionNotFound
} from "../FlowRuntime/errors.ts"
import type { FlowRuntime, ResumeOptions } from "../FlowRuntime/port.ts"
import type { RetryPolicy } from "../RetryPolicy.ts"
import type { Outcome, To } from "./outcome.ts"
import type { Result } from "./result.ts"
import type { WithRollback } from "./scope.ts"

export const TypeId = "@smthrs/flow/Flow"

/** What a body may settle a round with. */
export type BodySuccess<A> = A | Planned.Of<A> | Outcome<A>

/** The seat of a model, or several in order of preference. */
export type ModelSelection = string | readonly [string, ...Array<string>]

/** What a declaration tells a host that runs prompts. The library only carries it. */
export interface DeclarationMetadata {
  readonly model?: ModelSelection | undefined
  readonly effort?: string | undefined
  readonly system?: string | ReadonlyArray<string> | undefined
  readonly chat?: boolean | undefined
  readonly flows?: ReadonlyArray<Any | string> | undefined
}

/** Any flow, with its types erased. */
export interface Any extends DeclarationMetadata {
  readonly [TypeId]: typeof TypeId
  readonly _tag: string
  readonly description: string | undefined
  readonly payloadSchema: AnyStructSchema
  readonly successSchema: Schema.Top
  readonly errorSchema: Schema.Top
  readonly annotations: Context.Context<never>
  readonly body: (payload: any) => Node.Any
  readonly idempotencyKey: ((payload: any) => string) | undefined
  readonly suspendedRetryPolicy: RetryPolicy | undefined
  readonly maxRounds: number | undefined
  /** It was made by `Flow.loop`. */
  readonly isLoop?: boolean
  readonly deadline: Duration.Duration | undefined
  readonly declaredAt: SourceLocation | undefined
  readonly executionId: (payload: any) => Effect.Effect<string, never, any>
}

/** Any flow, with the means to run it. */
export interface AnyWithProps extends Any {
  readonly execute: (
    payload: any,
    options?: { readonly executionId?: string | undefined; readonly discard?: boolean }
  ) => Effect.Effect<any, any, any>
  readonly resume: (executionId: string, options?: ResumeOptions) => Effect.Effect<void, never, FlowRuntime>
}

/** A durable flow. `Requires` names the action implementations that its body calls. */
export interface Flow<
  Tag extends string,
  Payload extends AnyStructSchema,
  Success extends Schema.Top = Schema.Void,
  Error extends Schema.Top = Schema.Never,
  Requires = never
> extends Any {
  readonly _tag: Tag
  readonly payloadSchema: Payload
  readonly successSchema: Success
  readonly errorSchema: Error
  readonly body: (payload: Payload["Type"]) => Node.Node<BodySuccess<Success["Type"]>, Error["Type"], Requires>
  readonly idempotencyKey: ((payload: Payload["Type"]) => string) | undefined

  /** Splices the flow's body into the caller's plan. */
  readonly call: (
    payload: Action.PlannedPayload<Payload["~type.make.in"]>
  ) => Node.Node<Success["Type"], Error["Type"], Requires>
  /** Runs the flow as an execution of its own, and waits for its result. */
  readonly child: (
    payload: Action.PlannedPayload<Payload["~type.make.in"]>
  ) => Node.Node<Success["Type"], Error["Type"]>
  /** Ends this round, and opens the next on this flow. */
  readonly to: (payload: Action.PlannedPayload<Payload["~type.make.in"]>) => Node.Node<To>

  annotate<I, S>(key: Context.Key<I, S>, value: S): this
  annotateMerge<I>(annotations: Context.Context<I>): this

  /** Starts or joins an execution, and waits for its result. With `discard`, gives its id once it is admitted. */
  readonly execute: <const Discard extends boolean = false>(
    payload: Payload["~type.make.in"],
    options?: { readonly executionId?: string | undefined; readonly discard?: Discard }
  ) => Effect.Effect<
    Discard extends true ? string : Success["Type"],
    Schema.SchemaError | ExecutionIdentityConflict | (Discard extends true ? never : Error["Type"] | FlowCycleDetected),
    FlowRuntime | Requires | Payload["EncodingServices"] | Success["DecodingServices"] | Error["DecodingServices"]
  >
  /** Admits a new execution, whatever keys are declared, and gives its id. */
  readonly start: (
    payload: Payload["~type.make.in"]
  ) => Effect.Effect<string, Schema.SchemaError, FlowRuntime | Requires | Payload["EncodingServices"]>
  /** Admits or joins the execution of this key, and gives its id. */
  readonly ensure: (
    payload: Payload["~type.make.in"],
    options: { readonly key: string }
  ) => Effect.Effect<
    string,
    Schema.SchemaError | ExecutionIdentityConflict,
    FlowRuntime | Requires | Payload["EncodingServices"]
  >
  /** Nothing while the run is under way, `Suspended` while it is parked, and `Complete` at its end. */
  readonly poll: (
    executionId: string
  ) => Effect.Effect<
    Option.Option<Result<Success["Type"], Error["Type"]>>,
    FlowExecutionNotFound,
    FlowRuntime | Success["DecodingServices"] | Error["DecodingServices"]
  >
  /** Cancels the run and its children. */
  readonly interrupt: (executionId: string) => Effect.Effect<void, CancelRequestFailed, FlowRuntime>
  /** Drives a parked run again. */
  readonly resume: (executionId: string, options?: ResumeOptions) => Effect.Effect<void, never, FlowRuntime>
  /** The id that `execute` would choose. Under the default source it is new at each call. */
  readonly executionId: (payload: Payload["~type.make.in"]) => Effect.Effect<string, never, Payload["EncodingServices"]>
  readonly withRollback: WithRollback<Error["Type"]>
}

/** A flow whose body is one action that a host implements, by rendering `prompt` and asking a model. */
export interface PromptFlow<
  Tag extends string,
  Payload extends AnyStructSchema,
  Success extends Schema.Top = Schema.Void,
  Error extends Schema.Top = Schema.Never
> extends Flow<Tag, Payload, Success, Error, Action.Requirement<`${Tag}/prompt`>> {
  readonly prompt: (payload: Payload["Type"]) => string
  readonly action: Action.Declared<`${Tag}/prompt`, Payload, Success, Error>
}

/** Ties a service to one flow's tag, in types only. */
export interface Execution<Tag extends string> {
  readonly _: unique symbol
  readonly _tag: Tag
}

/** A flow's payload schema. */
export type PayloadSchema<F> = F extends { readonly payloadSchema: infer Payload extends AnyStructSchema }
  ? Payload
  : never

/** The action implementations that a flow's body calls. */
export type Requirements<F> = F extends { readonly body: (payload: never) => Node.Node<unknown, unknown, infer R> }
  ? R
  : never

/** The schema services needed to execute or poll these flows. */
export type RequirementsClient<F extends Any> = F extends Any
  ? F["payloadSchema"]["EncodingServices"] | (F["successSchema"] | F["errorSchema"])["DecodingServices"]
  : never

/** The schema services needed to drive these flows. */
export type RequirementsHandler<F extends Any> = F extends Any
  ? CodecServices<F["payloadSchema"] | F["successSchema"] | F["errorSchema"]>
  : never
