/** Puts an earlier run's secrets back into a payload that was read with them masked. */
import * as Effect from "effect/Effect"
import { Refusal } from "../../engine/values/refusals.ts"
import type * as Flow from "../../flow/Flow/index.ts"
import { secretPaths } from "../../flow/secrets.ts"
import type { Json, Masks } from "../../store/entries.ts"
import { findValue } from "../../store/queries/journal.ts"
import { mapParts, redacted } from "../../store/secrets/passwords.ts"
import { requireRun } from "../search/runList.ts"
import { readMasks } from "../values/stored.ts"
import { maxValueLength, showInput } from "../values/values.ts"
import { fillPasswords, quotesMask } from "./copiedPasswords.ts"
import { findOriginals } from "./listItems.ts"

export interface Copying {
  readonly payload: Json
  /** The id of the run to copy from. */
  readonly secretsFrom?: string | undefined
}

/** Where a value's secrets are: it is one, or some of its parts hold one, or it holds none. */
type Secrets = true | Map<string, Secrets> | undefined

const partOf = (value: Json | undefined, key: string): Json | undefined =>
  typeof value === "object" && value !== null && Object.hasOwn(value, key) ? Reflect.get(value, key) : undefined

const secretsAt = (masks: Masks): Secrets => {
  const add = (secrets: Secrets, mask: Masks[number], depth: number): Secrets => {
    if (secrets === true || depth === mask.length) return true
    const [parts, key] = [secrets ?? new Map<string, Secrets>(), String(mask[depth])]
    return parts.set(key, add(parts.get(key), mask, depth + 1))
  }
  return masks.reduce<Secrets>((secrets, mask) => add(secrets, mask, 0), undefined)
}

const within = (secrets: Secrets, key: string): Secrets => secrets === true || secrets?.get(key)

const isContainer = (value: Json) => typeof value === "object" && value !== null

const holdsMarker = (value: Json): boolean =>
  isContainer(value) ? Object.values(value).some(holdsMarker) : value === redacted

/** One place in the earlier run's payload. */
interface Source {
  readonly value: Json | undefined
  readonly secrets: Secrets
}

const noSource: Source = { value: undefined, secrets: undefined }

const inside = ({ value, secrets }: Source, key: string): Source => ({
  value: partOf(value, key),
  secrets: within(secrets, key)
})

const hasCopy = (source: Source) => source.secrets === true && source.value !== undefined

const masked = (value: Json, secrets: Secrets): Json => {
  if (secrets === true) return redacted
  if (!isContainer(value) || secrets === undefined) return value
  return mapParts(value, (part, key) => masked(part, secrets.get(key)))
}

const originalsIn = (edited: ReadonlyArray<Json>, earlier: ReadonlyArray<Json>, secrets: Secrets) => {
  const secretsOfItem = (at: number) => within(secrets, String(at))
  return findOriginals(
    edited.map((item, at) => ({ visible: masked(item, secretsOfItem(at)), hasSecret: holdsMarker(item) })),
    earlier.map((item, at) => ({ visible: masked(item, secretsOfItem(at)), hasSecret: !!secretsOfItem(at) }))
  )
}

/** The source with the items of each list where `value` has them, since items may have been removed or moved. */
const alignedWith = (value: Json, source: Source): Source => {
  if (!isContainer(value) || !(source.secrets instanceof Map)) return source
  const originals =
    Array.isArray(value) && Array.isArray(source.value) ? originalsIn(value, source.value, source.secrets) : undefined
  const parts = Object.entries(value).map(([key, part], at) => {
    const from = originals ? originals[at] : key
    return [key, from === undefined ? noSource : alignedWith(part, inside(source, String(from)))] as const
  })
  return {
    value: Object.fromEntries(parts.map(([key, part]) => [key, part.value])) as Json,
    secrets: new Map(parts.map(([key, part]) => [key, part.secrets]))
  }
}

const fill = (value: Json, source: Source): Json => {
  if (value === redacted && hasCopy(source)) return source.value as Json
  if (!isContainer(value) || source.secrets === undefined) return value
  return mapParts(value, (part, key) => fill(part, inside(source, key)))
}

/** The first marker that was filled where no secret belongs, or was left where one does. */
const findWrong = (
  value: Json,
  source: Source,
  secrets: Secrets
): { path: Array<string>; isCopied: boolean } | undefined => {
  if (value === redacted)
    return (secrets === true) === hasCopy(source) ? undefined : { path: [], isCopied: hasCopy(source) }
  if (!isContainer(value) || (secrets ?? source.secrets) === undefined) return undefined
  for (const [key, part] of Object.entries(value)) {
    const wrong = findWrong(part, inside(source, key), within(secrets, key))
    if (wrong) return { ...wrong, path: [key, ...wrong.path] }
  }
  return undefined
}

const refuse = (code: string, message: string) => new Refusal({ kind: "invalid", code, message })

const secretsOf = Effect.fnUntraced(function* (flow: Flow.Any, runId: string) {
  const run = yield* requireRun(runId)
  if (run.flow !== flow._tag)
    return yield* refuse("other_flow", "Secrets can be copied only from a run of the same flow.")
  const stored = yield* findValue(run.no, 0, 0, "input", maxValueLength)
  if ("omitted" in showInput(stored)) return yield* refuse("secret_missing", "That run's payload cannot be read.")
  const { inputMasks = [], inputPasswords: passwords } = readMasks(stored!.data)!
  return { value: JSON.parse(stored!.text!) as Json, secrets: secretsAt(inputMasks), passwords }
})

const fillRedacted = Effect.fnUntraced(function* (flow: Flow.Any, payload: Json, earlier: Source) {
  if (!holdsMarker(payload)) return payload

  const source = alignedWith(payload, earlier)
  const filled = fill(payload, source)
  const wrong = findWrong(payload, source, secretsAt(secretPaths(flow.payloadSchema, filled)))
  if (wrong === undefined) return filled
  const place = JSON.stringify(wrong.path.join("."))
  return yield* wrong.isCopied
    ? refuse("not_secret", `${place} is not a secret in this payload, so the earlier secret is not copied there.`)
    : refuse(
        "secret_missing",
        `${place} holds the mask of a secret, and there is none to copy. Enter the secret itself.`
      )
})

/** The payload with each marker filled. Where no secret is or was, the marker is text like any other. */
export const fillSecrets = Effect.fnUntraced(function* (flow: Flow.Any, { payload: given, secretsFrom }: Copying) {
  const source = secretsFrom === undefined ? undefined : yield* secretsOf(flow, secretsFrom)
  const filled = yield* fillRedacted(flow, given, source ?? noSource)
  const passwords = source?.passwords
  if (passwords === undefined) return { payload: filled, passwords }
  const payload = fillPasswords(filled, source?.value, passwords)
  if (!quotesMask(payload)) return { payload, passwords }
  return yield* refuse("secret_missing", "A value with the mask of a password in it was changed. Enter all of it.")
})
