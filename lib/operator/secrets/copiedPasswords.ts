/** Puts password answers back into a payload that was read with them masked, such as a child's. */
import { sortedJson } from "../../plan/digest.ts"
import type { Json } from "../../store/entries.ts"
import { hidePasswords, mapParts, type Passwords, redacted, textsAndKeysIn } from "../../store/secrets/passwords.ts"

export const quotesMask = (value: Json): boolean => textsAndKeysIn(value).some((text) => text.includes(redacted))

/** Each part that is still as it was shown gets its original. One that cannot be traced keeps its mask. */
export const fillPasswords = (value: Json, earlier: Json | undefined, passwords: Passwords): Json => {
  if (earlier === undefined || !quotesMask(value)) return value
  const isShownAs = (part: Json) => (original: Json) =>
    sortedJson(hidePasswords(original, passwords)) === sortedJson(part)
  if (isShownAs(value)(earlier)) return earlier
  if (typeof value !== "object" || value === null || typeof earlier !== "object" || earlier === null) return value
  return mapParts(value, (part, key) => {
    // Items may have been moved or removed, so one goes by its content and not by its place.
    const originals: ReadonlyArray<Json> = Array.isArray(earlier)
      ? earlier.filter(isShownAs(part))
      : Object.hasOwn(earlier, key)
        ? [Reflect.get(earlier, key)]
        : []
    return originals.length === 1 ? fillPasswords(part, originals[0], passwords) : part
  })
}
