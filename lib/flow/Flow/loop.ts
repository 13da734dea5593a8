/** `Flow.loop`: a flow that hands off to itself, without having to name itself. */
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import { callbackDigest } from "../../plan/callback.ts"
import { makeNode } from "../../plan/makeNode.ts"
import * as Node from "../../plan/Node.ts"
import * as Planned from "../../plan/Planned.ts"
import { isPlainObject } from "../../plan/values.ts"
import type { PlannedPayload } from "../Action/model.ts"
import type { DeclaredFlowError } from "../builtInErrors.ts"
import { type AnyStructSchema, type PayloadInput, payloadSchemaOf, type PayloadSchemaOf } from "../codec.ts"
import { callerLocation } from "../declaredAt.ts"
import { assemble, make, type Options } from "./make.ts"
import type { Any, BodySuccess, Flow } from "./model.ts"
import { type Done, done, type To } from "./outcome.ts"

/** The two ways in which a round of a loop ends. */
export interface LoopEndings<State, Result> {
  /** Goes round again. The fields that it is not given keep their values. */
  readonly again: (
    changes?: Planned.Of<State> | { readonly [K in keyof State]?: PlannedPayload<State[K]> }
  ) => Node.Node<To>
  /** Ends the loop with its result. */
  readonly done: (result: PlannedPayload<Result>) => Node.Node<Done<Result>>
}

type StateOf<Payload extends PayloadInput> = PayloadSchemaOf<Payload>["Type"]
type FieldsOf<Payload extends PayloadInput> = PayloadSchemaOf<Payload>["fields"]

type WithDefault<Field extends Schema.Constraint> = Schema.withConstructorDefault<
  Schema.withDecodingDefaultTypeKey<Field> & Schema.WithoutConstructorDefault
>

/** A loop's payload, in which the fields that have a default may be left out. */
export type LoopPayload<Payload extends PayloadInput, Defaulted> = [Defaulted] extends [never]
  ? PayloadSchemaOf<Payload>
  : Schema.Struct<{
      readonly [K in keyof FieldsOf<Payload>]: K extends Defaulted
        ? WithDefault<FieldsOf<Payload>[K]>
        : FieldsOf<Payload>[K]
    }>

type State = Readonly<Record<string, unknown>>

interface ErasedOptions extends Options<PayloadInput, Schema.Top, Schema.Top> {
  readonly defaults?: State | undefined
  readonly body: (state: never, endings: never) => Node.Any
}

const checkFields = (subject: string, given: unknown, { fields }: AnyStructSchema): State => {
  if (!isPlainObject(given)) throw new TypeError(`${subject} must be an object with fields of its payload`)
  const stray = Object.keys(given).find((key) => !Object.hasOwn(fields, key))
  if (stray !== undefined) throw new TypeError(`${subject} has "${stray}", which is not a field of its payload`)
  return given
}

/** `undefined` clears a field that may be missing. Any other field keeps its value, and must not fall back to its default. */
const nextState = (state: State, changes: object, { fields }: AnyStructSchema): State => {
  const mayBeMissing = (field: Schema.Constraint | undefined) =>
    !field || field.ast.context?.isOptional || Schema.is(field as Schema.Top)(undefined)
  const given = Object.entries(changes).filter(([key, value]) => value !== undefined || mayBeMissing(fields[key]))
  return { ...state, ...Object.fromEntries(given) }
}

const isStruct = (schema: AnyStructSchema): schema is Schema.Struct<Schema.Struct.Fields> =>
  schema.ast._tag === "Objects"

/** A default holds for a payload made in code, and for one that comes as JSON from the API or from an older round. */
const withDefaults = (tag: string, payload: AnyStructSchema, defaults: State | undefined): AnyStructSchema => {
  if (defaults === undefined) return payload
  if (!isStruct(payload)) {
    throw new TypeError(`The loop "${tag}" has defaults, so its payload must be fields or a Schema.Struct`)
  }
  const given = checkFields(`defaults of the loop "${tag}"`, defaults, payload)
  const defaulted = Object.entries(given).map(([key, value]) => {
    const field = payload.fields[key] as Schema.Unknown
    if (!Schema.is(field)(value))
      throw new TypeError(`The default for "${key}" of the loop "${tag}" does not fit its schema`)
    const fallback = Effect.succeed(value)
    return [
      key,
      field.pipe(Schema.withDecodingDefaultTypeKey(fallback), Schema.withConstructorDefault(fallback))
    ] as const
  })
  return payload.mapFields((fields) => ({ ...fields, ...Object.fromEntries(defaulted) }), {
    unsafePreserveChecks: true
  })
}

/**
 * Declares a flow that goes round until it is done. The payload is its state, and `defaults` are the values that some
 * of its fields begin with. Each round is a plan of its own, and ends with `again(changes)` or `done(result)`.
 * Another flow runs it as a child, with `call` as with `child`.
 */
export function loop<
  const Tag extends string,
  Payload extends PayloadInput,
  Success extends Schema.Top = Schema.Void,
  Error extends Schema.Top = Schema.Never,
  Requires = never,
  Defaulted extends keyof StateOf<Payload> = never
>(
  tag: Tag,
  options: Options<Payload, Success, Error> & {
    readonly defaults?: { readonly [K in Defaulted]: StateOf<Payload>[K] } | undefined
    readonly body: (
      state: StateOf<Payload>,
      endings: LoopEndings<StateOf<Payload>, Success["Type"]>
    ) => Node.Node<BodySuccess<NoInfer<Success>["Type"]>, DeclaredFlowError<NoInfer<Error>["Type"]>, Requires>
  }
): Flow<Tag, LoopPayload<Payload, Defaulted>, Success, Error, Requires>
export function loop(tag: string, { defaults, body, ...options }: ErasedOptions): Any {
  if (typeof body !== "function") throw new TypeError(`The loop "${tag}" needs a body, as a function`)
  const declared = payloadSchemaOf(options.payload)
  const payload = withDefaults(tag, declared, defaults)

  const round = (state: State) => {
    const again = (changes: unknown = {}) =>
      makeNode({
        _tag: "FlowCall",
        mode: "handoff",
        flow,
        label: "Go round again",
        payload: Planned.isPlanned(changes)
          ? changes
          : { ...state, ...checkFields(`The next state of the loop "${tag}"`, changes, payload) },
        fillIn: (real) => (Predicate.isObject(real) ? nextState(state, real, declared) : real)
      })
    return body(state as never, { again, done } as never)
  }
  // Deploys and flows of one name are told apart by the text of a body, and this wrapper's is always the same.
  const wrapped = Object.assign(Node.capture({ body: callbackDigest(body) }, round), { toString: () => String(body) })
  const declaredFrom = options.declaredFrom ?? { declaredAt: callerLocation() }
  const flow: Any = assemble({
    ...make(tag, { ...options, payload, declaredFrom, body: wrapped as never }),
    isLoop: true
  })
  return flow
}
