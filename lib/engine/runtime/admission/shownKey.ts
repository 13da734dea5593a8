/** The key that is stored with a run, for lists and search. One that is made from a secret is stored as the mask. */
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { jsonCodec } from "../../../flow/codec.ts"
import type * as Flow from "../../../flow/Flow/model.ts"
import type { Json, Masks } from "../../../store/entries.ts"
import { quotesSecret, secretsAt } from "../../../store/secrets/keys.ts"
import { mapParts, type Passwords, redacted } from "../../../store/secrets/passwords.ts"
import { masksOf } from "../../values/exits.ts"

/** Every character differs, and stays of its kind, so that the text still decodes wherever it can. */
const altered = (value: Json): Json => {
  if (typeof value === "number") return value + 1
  if (typeof value === "boolean") return !value
  if (typeof value !== "string") return value
  return value.replaceAll(/./gs, (letter) =>
    /\d/.test(letter) ? String((Number(letter) + 1) % 10) : /a/i.test(letter) ? "b" : "a"
  )
}

const alterAt = (value: Json, masks: Masks): Json => {
  if (masks.length === 0) return value
  if (typeof value !== "object" || value === null) return altered(value)
  return mapParts(value, (part, key) => {
    const inside = masks.filter(([first]) => first === undefined || String(first) === key).map((path) => path.slice(1))
    return alterAt(part, inside)
  })
}

/** A flow may cut or encode a secret in any way, so its function is tried on the same payload with other secrets. */
const dependsOnSecret = (flow: Flow.Any, key: string, json: Json, masks: Masks) => {
  const codec = jsonCodec(flow.payloadSchema) as unknown as Schema.Codec<unknown>
  const keyOf = (payload: Json) =>
    Effect.map(Schema.decodeUnknownEffect(codec, { disableChecks: true })(payload), (decoded) =>
      flow.idempotencyKey?.(decoded)
    )
  return Effect.all([keyOf(json), keyOf(alterAt(json, masks))]).pipe(
    Effect.map(([own, other]) => own === key && other !== key),
    Effect.catchCause(() => Effect.succeed(true))
  )
}

export const shownKey = (flow: Flow.Any, key: string, json: Json, passwords: Passwords = []): Effect.Effect<string> => {
  const masks = masksOf(flow.payloadSchema, json)
  if (quotesSecret(key, [...secretsAt(json, masks), ...passwords])) return Effect.succeed(redacted)
  if (!masks || !flow.idempotencyKey) return Effect.succeed(key)
  return Effect.map(dependsOnSecret(flow, key, json, masks), (depends) => (depends ? redacted : key))
}
