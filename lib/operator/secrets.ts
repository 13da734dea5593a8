/** Puts an earlier run's secrets back into a payload that was read with them masked. */
import * as Effect from "effect/Effect"
import { Refusal } from "../engine/Control.ts"
import type * as Flow from "../flow/Flow/index.ts"
import { secretPaths } from "../flow/secrets.ts"
import type { Json, Masks } from "../store/entries.ts"
import { findValue } from "../store/queries/journal.ts"
import { requireRun } from "./runList.ts"
import { readMasks } from "./stored.ts"
import { maxValueLength, redacted, showInput } from "./values.ts"

export interface Copying {
  readonly payload: Json
  /** The id of the run to copy from. */
  readonly secretsFrom?: string | undefined
}

type Path = ReadonlyArray<string>

const partOf = (value: Json | undefined, key: string): Json | undefined =>
  typeof value === "object" && value !== null && Object.hasOwn(value, key) ? Reflect.get(value, key) : undefined

const mapMarkers = (value: Json, replace: (path: Path) => Json, path: Array<string> = []): Json => {
  if (value === redacted) return replace([...path])
  if (typeof value !== "object" || value === null) return value
  const inside = (part: Json, key: string | number) => {
    path.push(String(key))
    const mapped = mapMarkers(part, replace, path)
    path.pop()
    return mapped
  }
  return Array.isArray(value)
    ? value.map(inside)
    : Object.fromEntries(Object.entries(value).map(([key, part]) => [key, inside(part, key)]))
}

/** Whether a path is at or inside one of these. */
const covering = (masks: Masks) => {
  const places = new Set(masks.map((mask) => JSON.stringify(mask.map(String))))
  return (path: Path) => [...path, ""].some((_, length) => places.has(JSON.stringify(path.slice(0, length))))
}

const refuse = (code: string, message: string) => new Refusal({ kind: "invalid", code, message })

const secretsOf = Effect.fnUntraced(function* (flow: Flow.Any, runId: string) {
  const run = yield* requireRun(runId)
  if (run.flow !== flow._tag)
    return yield* refuse("other_flow", "Secrets can be copied only from a run of the same flow.")
  const stored = yield* findValue(run.no, 0, 0, "input", maxValueLength)
  if ("omitted" in showInput(stored)) return yield* refuse("secret_missing", "That run's payload cannot be read.")
  const payload = JSON.parse(stored!.text!) as Json
  const wasSecret = covering(readMasks(stored!.data)!.inputMasks ?? [])
  return { wasSecret, at: (path: Path) => path.reduce<Json | undefined>(partOf, payload) }
})

/** The payload with each marker filled. Where no secret is or was, the marker is text like any other. */
export const fillSecrets = Effect.fnUntraced(function* (flow: Flow.Any, { payload, secretsFrom }: Copying) {
  const source = secretsFrom === undefined ? undefined : yield* secretsOf(flow, secretsFrom)
  const markers: Array<{ path: Path; isCopied: boolean }> = []
  const filled = mapMarkers(payload, (path) => {
    const secret = source?.wasSecret(path) ? source.at(path) : undefined
    markers.push({ path, isCopied: secret !== undefined })
    return secret === undefined ? redacted : secret
  })
  if (markers.length === 0) return payload

  const isSecret = covering(secretPaths(flow.payloadSchema, filled))
  const wrong = markers.find(({ path, isCopied }) => isSecret(path) !== isCopied)
  if (wrong === undefined) return filled
  const place = JSON.stringify(wrong.path.join("."))
  return yield* wrong.isCopied
    ? refuse("not_secret", `${place} is not a secret in this payload, so the earlier secret is not copied there.`)
    : refuse(
        "secret_missing",
        `${place} holds the mask of a secret, and there is none to copy. Enter the secret itself.`
      )
})
