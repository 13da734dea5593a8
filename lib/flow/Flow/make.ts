/** Declaring a flow. */
import * as Context from "effect/Context"
import * as Duration from "effect/Duration"
import * as Schema from "effect/Schema"
import * as Effects from "../../plan/Effects.ts"
import * as Node from "../../plan/Node.ts"
import { declare } from "../Action/declared.ts"
import type { DeclaredFlowError } from "../builtInErrors.ts"
import { type PayloadInput, payloadSchemaOf, type PayloadSchemaOf } from "../codec.ts"
import { callerLocation, type DeclaredFrom } from "../declaredAt.ts"
import { durableMillis } from "../duration.ts"
import type { RetryPolicy } from "../RetryPolicy.ts"
import { Capabilities, EffectEnvelope } from "./annotations.ts"
import { type Any, type BodySuccess, type DeclarationMetadata, type Flow, type PromptFlow, TypeId } from "./model.ts"
import { operations } from "./operations.ts"

/** What every flow declares, besides its `body` or `prompt`. */
export interface Options<
  Payload extends PayloadInput,
  Success extends Schema.Top,
  Error extends Schema.Top
> extends DeclarationMetadata {
  readonly payload: Payload
  readonly success?: Success | undefined
  readonly error?: Error | undefined
  readonly description?: string | undefined
  /** Payloads with equal keys are one execution. */
  readonly idempotencyKey?: ((payload: PayloadSchemaOf<Payload>["Type"]) => string) | undefined
  /** How long one caller of `execute` follows the run while it is parked. */
  readonly suspendedRetryPolicy?: RetryPolicy | undefined
  /** The most rounds that a lineage which begins here may have. */
  readonly maxRounds?: number | undefined
  /** How long a lineage which begins here may take, from its first start. */
  readonly deadline?: Duration.Input | undefined
  readonly capabilities?: ReadonlyArray<string> | undefined
  /** The envelope that every step beneath the flow must stay inside. */
  readonly effects?: Parameters<typeof Effects.make>[0] | undefined
  readonly annotations?: Context.Context<never> | undefined
  readonly declaredFrom?: DeclaredFrom | undefined
}

type ErasedOptions = Options<PayloadInput, Schema.Top, Schema.Top> & {
  readonly body?: unknown
  readonly prompt?: unknown
}

type Declaration = Omit<Any, "executionId">

export const assemble = (declaration: Declaration): Any => {
  const withAnnotations = (annotations: Context.Context<never>) => assemble({ ...declaration, annotations })
  const methods = {
    ...operations(() => flow),
    annotate: <I, S>(key: Context.Key<I, S>, value: S) =>
      withAnnotations(Context.add(declaration.annotations, key, value)),
    annotateMerge: <I>(annotations: Context.Context<I>) =>
      withAnnotations(Context.merge(declaration.annotations, annotations))
  }
  const flow: Any = { ...declaration, ...methods }
  return flow
}

const check = (tag: string, { body, prompt, maxRounds }: ErasedOptions) => {
  if (typeof tag !== "string" || tag.trim() === "") throw new TypeError("Flow.make needs a tag that is not blank")
  if ((body === undefined) === (prompt === undefined) || typeof (body ?? prompt) !== "function") {
    throw new TypeError(`Flow "${tag}" needs exactly one of body and prompt, as a function`)
  }
  if (maxRounds !== undefined && !(Number.isSafeInteger(maxRounds) && maxRounds > 0)) {
    throw new RangeError(`maxRounds of flow "${tag}" must be a whole number of at least 1`)
  }
}

const annotationsOf = ({ annotations = Context.empty(), capabilities, effects }: ErasedOptions) => {
  const granted = capabilities ? Context.add(annotations, Capabilities, [...capabilities]) : annotations
  return effects ? Context.add(granted, EffectEnvelope, Effects.make(effects)) : granted
}

/** Declares a flow. Its `body` builds a plan from the payload and must be pure; a `prompt` becomes one action. */
export function make<
  const Tag extends string,
  Payload extends PayloadInput,
  Success extends Schema.Top = Schema.Void,
  Error extends Schema.Top = Schema.Never,
  Requires = never,
  Given extends string = "body"
>(
  tag: Tag,
  // With an overload for each kind, a mistake in a body would be reported as a mismatch with both.
  options: Options<Payload, Success, Error> & { readonly [K in Given & "prompt"]?: unknown } & ("prompt" extends Given
      ? {
          readonly prompt: (payload: PayloadSchemaOf<Payload>["Type"]) => string
          readonly body?: undefined
        }
      : {
          readonly body: (
            payload: PayloadSchemaOf<Payload>["Type"]
          ) => Node.Node<BodySuccess<NoInfer<Success>["Type"]>, DeclaredFlowError<NoInfer<Error>["Type"]>, Requires>
        })
): "prompt" extends Given
  ? PromptFlow<Tag, PayloadSchemaOf<Payload>, Success, Error>
  : Flow<Tag, PayloadSchemaOf<Payload>, Success, Error, Requires>
export function make(tag: string, options: ErasedOptions): Any {
  check(tag, options)
  const { description, idempotencyKey, suspendedRetryPolicy, maxRounds, model, effort, system, chat, flows } = options
  const { success = Schema.Void, error = Schema.Never, prompt } = options
  const payload = payloadSchemaOf(options.payload)
  const declaredAt = options.declaredFrom ? options.declaredFrom.declaredAt : callerLocation()
  const action =
    prompt === undefined
      ? undefined
      : declare(`${tag}/prompt`, { payload, success, error, nondeterministic: true }, declaredAt)
  return assemble({
    [TypeId]: TypeId,
    _tag: tag,
    payloadSchema: payload,
    successSchema: success,
    errorSchema: error,
    annotations: annotationsOf(options),
    body: action ? Node.capture({ action: action.name }, action.call) : (options.body as Any["body"]),
    deadline:
      options.deadline === undefined
        ? undefined
        : Duration.millis(durableMillis(`deadline of flow "${tag}"`, options.deadline, "positive")),
    description,
    idempotencyKey,
    suspendedRetryPolicy,
    maxRounds,
    declaredAt,
    model,
    effort,
    system,
    chat,
    flows,
    ...(action && { action, prompt })
  })
}
