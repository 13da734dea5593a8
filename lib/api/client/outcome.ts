/** Gives an ended run's result or error its declared type back. */
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import { failureSchemaOf } from "../../flow/builtInErrors.ts"
import { decodeJson, jsonCodec } from "../../flow/codec.ts"
import type * as Flow from "../../flow/Flow/model.ts"
import { secretsStandAlone } from "../../flow/secrets.ts"
import { type Json, maskedValue, type PollAnswer } from "../definition/index.ts"
import { ApiError } from "./errors.ts"

/** How a run ended. A `defect` is neither a declared error nor a built-in one, such as a result that does not fit. */
export type RunOutcome<Result, Failure> =
  | { readonly status: "completed"; readonly result: Result }
  | { readonly status: "failed"; readonly error: Failure }
  | { readonly status: "defect"; readonly defect: Json; readonly message: string }
  | { readonly status: "cancelled" }

const unusable = (code: string, message: string) => new ApiError(0, { code, message })

const countMasks = (json: Json): number =>
  typeof json === "object" && json !== null
    ? Object.values(json).reduce<number>((count, part) => count + countMasks(part), 0)
    : Number(typeof json === "string" && json.includes(maskedValue))

const masksIn = (value: unknown) => {
  const reached = new Set([value])
  for (const part of reached) {
    if (!Predicate.isObjectKeyword(part)) continue
    const members = part instanceof Map || part instanceof Set ? [...part] : []
    for (const member of members) reached.add(member)
    for (const key of Reflect.ownKeys(part)) reached.add(Reflect.get(part, key))
  }
  return [...reached].filter(Redacted.isRedacted).filter((secret) => Redacted.value(secret) === maskedValue)
}

/** Each mask must come out as a Redacted, which is then emptied: reading it throws, and so does sending it on. */
const decodeMasked = Effect.fnUntraced(function* (schema: Schema.Top, json: Json, subject: string) {
  const refusal = unusable(
    "outcome_masked",
    `${subject} holds a secret that the server does not give out, in a place that its schema cannot do without. ` +
      "Read the rest of it as JSON, with get()."
  )
  if (!secretsStandAlone(schema, json)) return yield* Effect.fail(refusal)
  // The checks held when the value was stored, and a mask would not pass those of its secret.
  const decode = Schema.decodeUnknownEffect(jsonCodec(schema as Schema.Codec<unknown, unknown>), {
    disableChecks: true
  })
  const value = yield* Effect.mapError(decode(json), () => refusal)
  const masks = masksIn(value)
  if (masks.length !== countMasks(json)) return yield* Effect.fail(refusal)
  for (const mask of masks) Redacted.wipeUnsafe(mask)
  return value
})

/** The outcome of a run that has completed or failed. */
export const decodeOutcome = async (
  flow: Flow.Any,
  { result, error, errorKind, errorChain, outcomeOmitted, isMasked }: PollAnswer
): Promise<RunOutcome<unknown, unknown>> => {
  const decode = (part: string, schema: Schema.Top, json: Json = null) => {
    const subject = `The ${part} of the flow "${flow._tag}"`
    if (isMasked) return Effect.runPromise(decodeMasked(schema, json, subject))
    const unfit = ({ message }: Error) => unusable("schema_mismatch", `${subject} does not fit its schema: ${message}`)
    return Effect.runPromise(Effect.mapError(decodeJson(schema, json), unfit))
  }

  if (outcomeOmitted !== undefined) throw unusable("outcome_omitted", outcomeOmitted)
  if (errorKind === undefined)
    return { status: "completed", result: await decode("result", flow.successSchema, result) }
  if (errorKind === "failure")
    return { status: "failed", error: await decode("error", failureSchemaOf(flow.errorSchema, error), error) }
  const { name, message } = errorChain?.[0] ?? {}
  return { status: "defect", defect: error ?? null, message: message ?? name ?? "It was interrupted." }
}
