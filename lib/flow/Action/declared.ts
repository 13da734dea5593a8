/** The action that a plan calls by name, and the layer that implements it. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import * as Scope from "effect/Scope"
import type { SourceLocation } from "../../plan/ast.ts"
import { makeNode } from "../../plan/makeNode.ts"
import { stepKindOf } from "../../plan/stepKind.ts"
import {
  type AnyStructSchema,
  construct,
  encodeJson,
  type PayloadInput,
  payloadSchemaOf,
  type PayloadSchemaOf,
  unfitPayload
} from "../codec.ts"
import { callerLocation, type DeclaredFrom } from "../declaredAt.ts"
import { FlowInstance } from "../FlowRuntime/instance.ts"
import { FlowRuntime } from "../FlowRuntime/port.ts"
import { checkedTimeout, checkSchemas } from "./checkOptions.ts"
import type { FileBoundary } from "./FileBoundary.ts"
import { effectHandler, functionHandler, requireEffect } from "./handlers.ts"
import { Implementations } from "./Implementations.ts"
import { inline } from "./inline.ts"
import type { Declared, IdempotencyKey, Implementation, ImplementOptions, Policies, Requirement } from "./model.ts"
import { overlayOf } from "./overlay.ts"

/** What a declared action says about itself. */
export interface DeclaredOptions<
  Payload extends PayloadInput,
  Success extends Schema.Top,
  Error extends Schema.Top
> extends Partial<Policies> {
  /** The schema of its input, or the fields of one. */
  readonly payload: Payload
  /** The schema of its result. Without one it gives nothing. */
  readonly success?: Success | undefined
  /** The schema of the failures that `Node.catch` can see. */
  readonly error?: Error | undefined
  /** Raise it when the code changes so much that a step which has begun must not go on with it. */
  readonly implementationVersion?: string | undefined
  /** On an irreversible action, says that the outside system drops duplicates, so that the step may run again. */
  readonly idempotencyKey?: IdempotencyKey | ((payload: PayloadSchemaOf<Payload>["Type"]) => IdempotencyKey) | undefined
  readonly fileBoundary?: FileBoundary | ((payload: PayloadSchemaOf<Payload>["Type"]) => FileBoundary) | undefined
  readonly annotations?: Context.Context<never> | undefined
  readonly declaredFrom?: DeclaredFrom | undefined
}

export type AnyDeclared = Declared<string, AnyStructSchema, Schema.Top, Schema.Top>
type Declaration = Omit<AnyDeclared, "call" | "implement" | "toLayer" | "annotate" | "annotateMerge">
type Handler = (payload: never) => Effect.Effect<unknown, unknown, unknown>

/** Picks the part of an action's input that may not change under a step. By default that is all of it. */
export const InputIdentity = Context.Reference<(input: Schema.Json) => Schema.Json>("signalbox/Action/InputIdentity", {
  defaultValue: () => (input) => input
})

const stepOf = (declaration: Declaration, handler: Handler, payload: unknown, json: Schema.Json) => {
  const { name, payloadSchema: schema, idempotencyKey: key, fileBoundary: boundary, annotations } = declaration
  const determinesKey = typeof key === "function"
  return inline({
    name,
    kind: declaration.kind,
    annotations,
    successSchema: declaration.successSchema,
    errorSchema: declaration.errorSchema,
    tier: declaration.tier,
    nondeterministic: declaration.nondeterministic,
    retryPolicy: declaration.retryPolicy,
    timeout: declaration.timeout,
    interruptRetryPolicy: declaration.interruptRetryPolicy,
    implementationVersion: declaration.implementationVersion,
    idempotencyKey: determinesKey ? key(payload) : key,
    fileBoundary: typeof boundary === "function" ? boundary(payload) : boundary,
    metadata: undefined,
    input: { schema, json, identity: Context.get(annotations, InputIdentity)(json), determinesKey },
    execute: Effect.suspend(() => requireEffect(name, handler(payload as never)))
  })
}

// Most schemas answer at once, and the eager forms then cost the fiber nothing.
const dispatchWith = (declaration: Declaration, handler: Handler, input: unknown) =>
  Effect.suspend(() => {
    const { name, payloadSchema: schema } = declaration
    const unfit = (error: Schema.SchemaError) => Effect.die(unfitPayload(`the action "${name}"`, error))
    return Effect.flatMapEager(Effect.catchEager(construct(schema, input), unfit), (payload) =>
      Effect.flatMapEager(Effect.catchEager(encodeJson(schema, payload), unfit), (json) =>
        stepOf(declaration, handler, payload, json)
      )
    )
  })

/** `services` are those that `toLayer` was built with; its type has made sure that they are all the handler needs. */
export const implement = (
  declaration: Omit<Declaration, "idempotencyKey" | "fileBoundary" | "requirement">,
  handler: Handler,
  services?: Context.Context<never>
): Implementation => {
  const overlay = services && overlayOf(services)
  return {
    name: declaration.name,
    implementationVersion: declaration.implementationVersion,
    handler,
    declaration: declaration as Declaration,
    action: (payload, called = declaration as Declaration) => {
      const dispatch = dispatchWith(called as Declaration, handler, payload) as ReturnType<Implementation["action"]>
      return overlay ? Effect.updateContext(dispatch, overlay<Effect.Services<typeof dispatch>>) : dispatch
    }
  }
}

/** `source` is the function that the author wrote, which `handler` may wrap. */
const layerOf = (declaration: Declaration, handler: Handler, source: unknown, options: ImplementOptions = {}) => {
  const { implementationVersion, override } = options
  // It notes the file, which is part of what tells a deploy from a restart.
  callerLocation()
  return Layer.effect(
    declaration.requirement,
    Effect.gen(function* () {
      if (implementationVersion !== declaration.implementationVersion) {
        const [declared, given] = [declaration.implementationVersion, implementationVersion].map((v) => v ?? "none")
        const message = `The action "${declaration.name}" declares the version ${declared}, but its implementation names ${given}`
        return yield* Effect.die(new TypeError(message))
      }
      const context = yield* Effect.context()
      const services = Context.omit(Scope.Scope, FlowRuntime, FlowInstance)(context)
      const implementation = {
        ...implement(declaration, handler, services),
        handler: source,
        isPlainFunction: source !== handler
      }
      yield* Context.getOrUndefined(context, Implementations)?.add(implementation, { override }) ?? Effect.void
      return implementation
    })
  )
}

const assemble = (declaration: Declaration): AnyDeclared => {
  const action: AnyDeclared = {
    ...declaration,
    call: (payload) => makeNode({ _tag: "ActionCall", action, payload }),
    implement: (run, options) => layerOf(declaration, functionHandler(declaration, run), run, options),
    toLayer: (handler, options) =>
      layerOf(declaration, effectHandler(declaration.name, handler as Handler), handler, options),
    annotate: (key, value) => action.annotateMerge(Context.make(key, value)),
    annotateMerge: (annotations) =>
      assemble({ ...declaration, annotations: Context.merge(declaration.annotations, annotations) })
  }
  return action
}

export const declare = (
  tag: string,
  options: DeclaredOptions<PayloadInput, Schema.Top, Schema.Top>,
  declaredAt: SourceLocation | undefined
): AnyDeclared => {
  if (tag.trim() === "") throw new TypeError("An action needs a tag that is not blank")
  if (options.implementationVersion === "") throw new TypeError(`implementationVersion of the action "${tag}" is empty`)
  checkSchemas(tag, options)
  return assemble({
    name: tag,
    kind: stepKindOf(tag),
    payloadSchema: payloadSchemaOf(options.payload),
    successSchema: options.success ?? Schema.Void,
    errorSchema: options.error ?? Schema.Never,
    tier: options.tier ?? "sealed",
    implementationVersion: options.implementationVersion,
    idempotencyKey: options.idempotencyKey as Declaration["idempotencyKey"],
    fileBoundary: options.fileBoundary as Declaration["fileBoundary"],
    nondeterministic: options.nondeterministic,
    retryPolicy: options.retryPolicy,
    timeout: checkedTimeout(tag, options.timeout),
    interruptRetryPolicy: options.interruptRetryPolicy,
    annotations: options.annotations ?? Context.empty(),
    requirement: Context.Service<Requirement<string>, Implementation>(`@smthrs/flow/Action/Requirement/${tag}`),
    declaredAt: options.declaredFrom ? options.declaredFrom.declaredAt : declaredAt
  })
}
