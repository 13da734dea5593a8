/** Whether a run's key gives away a secret. The run is found by its id, so its key is stored only to be shown. */
import * as Predicate from "effect/Predicate"
import type { Json, Masks } from "../entries.ts"
import { textsIn } from "./passwords.ts"

/** So many characters in a row are no coincidence. */
const shortestPart = 6
const mostParts = 4_096

const partsOf = (secret: string) =>
  Array.from({ length: Math.min(mostParts, Math.max(1, secret.length - shortestPart + 1)) }, (_, at) =>
    secret.slice(at, at + shortestPart)
  )

/** People tell secrets apart by their first or last four characters. */
const endsOf = (secret: string) => [secret.slice(0, 4), secret.slice(-4)]

const encodingsOf = (secret: string) => [
  encodeURIComponent(secret.toWellFormed()),
  ...(["hex", "base64", "base64url"] as const).map((encoding) =>
    Buffer.from(secret).toString(encoding).replace(/=+$/, "")
  )
]

const at = (value: unknown, path: Masks[number]) =>
  path.reduce((part, key) => (Predicate.isObjectOrArray(part) ? Reflect.get(part, key) : part), value)

export const secretsAt = (payload: Json, masks: Masks = []): Array<string> =>
  textsIn(masks.map((path) => at(payload, path)))

export const quotesSecret = (key: string, secrets: ReadonlyArray<string>): boolean => {
  const folded = key.toLowerCase()
  return secrets
    .flatMap((secret) => [...partsOf(secret.trim() || secret), ...endsOf(secret), ...encodingsOf(secret)])
    .some((part) => folded.includes(part.toLowerCase()))
}
