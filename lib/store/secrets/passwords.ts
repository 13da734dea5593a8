/**
 * A password that a person answers is plain text to the plan, so no schema says where it goes. It is followed by its
 * value instead: each stored value lists the passwords that are in it, and whatever shows the value hides those.
 */
import * as Predicate from "effect/Predicate"
import { oneLine } from "../../plan/errorLine.ts"
import type { Json } from "../entries.ts"

export type Passwords = ReadonlyArray<string>

/** What stands in the place of a secret. */
export const redacted = "<redacted>"

/** A shorter password is part of too many other texts, so it is recognised only where it stands alone. */
export const shortestInsideText = 4

/** An error message may quote a password as JSON, as part of an address, or with its lines joined. */
const spellingsOf = (password: string) => {
  const joined = oneLine(password)
  const quoted = [password, JSON.stringify(password).slice(1, -1), encodeURIComponent(password.toWellFormed())]
  return new Set(joined.length < shortestInsideText ? quoted : [...quoted, joined])
}

export const hideInText = (text: string, passwords: Passwords): string => {
  if (passwords.includes(text)) return redacted
  const sought = passwords
    .filter(({ length }) => length >= shortestInsideText)
    .flatMap((each) => [...spellingsOf(each)])
  let pieces = [text]
  // The longest first, since one password may be part of another.
  for (const spelling of sought.toSorted((a, b) => b.length - a.length)) {
    pieces = pieces.flatMap((piece) => piece.split(spelling))
  }
  return pieces.join(redacted)
}

/** A copy of an array or an object, with each of its parts changed. */
export const mapParts = (container: object, change: (part: Json, key: string) => Json): Json => {
  const parts = Object.entries(container).map(([key, part]: [string, Json]) => [key, change(part, key)] as const)
  return Array.isArray(container) ? parts.map(([, part]) => part) : Object.fromEntries(parts)
}

/** What is shown for each of these texts that holds a password. A number tells apart those that would look the same. */
export const masksFor = (texts: ReadonlyArray<string>, passwords: Passwords): ReadonlyMap<string, string> => {
  const masks = new Map<string, string>()
  const taken = new Set(texts)
  for (const text of new Set(texts)) {
    const hidden = hideInText(text, passwords)
    if (hidden === text) continue
    let mask = hidden
    for (let count = 2; taken.has(mask); count++) mask = `${hidden} (${count})`
    taken.add(mask)
    masks.set(text, mask)
  }
  return masks
}

/** A copy of a value, with the mask in the place of each password. */
export const hidePasswords = (value: Json, passwords: Passwords = []): Json => {
  if (passwords.length === 0) return value
  if (typeof value === "string") return hideInText(value, passwords)
  if (typeof value === "number") return passwords.includes(String(value)) ? redacted : value
  if (typeof value !== "object" || value === null) return value
  if (Array.isArray(value)) return value.map((item: Json) => hidePasswords(item, passwords))
  const masks = masksFor(Object.keys(value), passwords)
  return Object.fromEntries(
    Object.entries(value).map(([key, part]: [string, Json]) => [masks.get(key) ?? key, hidePasswords(part, passwords)])
  )
}

/** The value and all that is in it, at any depth. */
const partsIn = (value: unknown): Array<unknown> => {
  const reached = [value]
  for (const part of reached) {
    if (typeof part === "object" && part !== null) for (const member of Object.values(part)) reached.push(member)
  }
  return reached
}

/** The texts and numbers in a value, as text. */
export const textsIn = (value: unknown): Array<string> =>
  partsIn(value)
    .filter((part) => (typeof part === "string" && part !== "") || typeof part === "number")
    .map(String)

/** The same, and the keys of its objects. */
export const textsAndKeysIn = (value: unknown): Array<string> => [
  ...textsIn(value),
  ...partsIn(value).flatMap((part) => (Predicate.isObject(part) ? Object.keys(part) : []))
]

/** Those of the `known` passwords that are in a value, or `undefined` if none is. */
export const passwordsIn = (value: unknown, known: Iterable<string>): Passwords | undefined => {
  const texts = textsAndKeysIn(value)
  const found = [...known].filter((password) => {
    const spellings = password.length < shortestInsideText ? [] : [...spellingsOf(password)]
    return texts.some((text) => text === password || spellings.some((spelling) => text.includes(spelling)))
  })
  return found.length === 0 ? undefined : found
}

/** The passwords that a stored exit lists. They come last in it, so most exits need no parsing. */
export const passwordsOfExit = (exit: string | null | undefined): Passwords => {
  if (!exit?.endsWith('"]}')) return []
  try {
    const { passwords } = JSON.parse(exit) as { readonly passwords?: unknown }
    return Array.isArray(passwords) ? passwords.filter(Predicate.isString) : []
  } catch {
    return []
  }
}

/** A stored exit that lists the passwords in it. The list goes wherever the exit does: to a parent, a retry or the cache. */
export const withPasswordsListed = (exit: string, known: Iterable<string>): string => {
  const { passwords: _, ...stored } = JSON.parse(exit) as Readonly<Record<string, Json>>
  const passwords = passwordsIn([stored.value, stored.cause], new Set([...passwordsOfExit(exit), ...known]))
  return passwords ? JSON.stringify({ ...stored, passwords }) : exit
}
