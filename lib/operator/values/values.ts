/** The one way out for a stored value: masked, bounded, and harmless when damaged. */
import * as Schema from "effect/Schema"
import type { Json, Masks } from "../../store/entries.ts"
import { hidePasswords, passwordsOfExit, redacted } from "../../store/secrets/passwords.ts"
import { readMasks } from "./stored.ts"

/** A value column, with the `data` of the same entry, which holds its masks. */
export interface StoredValue {
  readonly text: string | null
  readonly data: string
  /** The column's size, where `text` may have been left unread for it. */
  readonly bytes?: number | null
}

export type Shown = { readonly value: Json } | { readonly omitted: string }

export interface ShownOutcome {
  readonly result?: Json
  readonly error?: Json
  readonly errorKind?: "failure" | "defect" | "interrupt"
  readonly outcomeOmitted?: string
}

/** The longest stored text that a reply carries. */
export const maxValueLength = 16 * 1024 * 1024
/** The longest that a brief reply carries. */
export const maxBriefLength = 64 * 1024
/** Well short of the depth at which JSON.stringify runs out of stack. */
const maxDepth = 1500

export const tooLarge = { omitted: "The value is too large to show here." }
const damaged = { omitted: "The stored value is damaged." }

const isContainer = (value: unknown): value is Record<string | number, Json> =>
  typeof value === "object" && value !== null

export const nestsDeeperThan = (limit: number, value: Json): boolean => {
  let level = [value].filter(isContainer)
  for (let depth = 0; level.length > 0; depth++) {
    if (depth === limit) return true
    level = level.flatMap((container) => Object.values(container).filter(isContainer))
  }
  return false
}

/** Changes `value` in place. A path that runs into text hides all of that text, since the secret is inside it. */
const hide = (value: Json, path: Masks[number], depth = 0): Json => {
  const key = path[depth]
  if (key === undefined || typeof value === "string") return redacted
  if (isContainer(value) && Object.hasOwn(value, key)) Reflect.set(value, key, hide(value[key]!, path, depth + 1))
  return value
}

const show = (stored: StoredValue | undefined, column: "inputMasks" | "exitMasks", limit: number): Shown => {
  // A value whose masks cannot be read may hold a secret anywhere.
  const masks = readMasks(stored?.data)
  if (masks === undefined) return damaged
  if ((stored?.bytes ?? stored?.text?.length ?? 0) > limit) return tooLarge
  if (typeof stored?.text !== "string") return damaged
  try {
    const value = JSON.parse(stored.text) as Json
    if (nestsDeeperThan(maxDepth, value)) return tooLarge
    if (!Schema.is(Schema.Json)(value)) return damaged
    const masked = (masks[column] ?? []).reduce<Json>((left, path) => hide(left, path), value)
    return { value: column === "inputMasks" ? hidePasswords(masked, masks.inputPasswords) : masked }
  } catch {
    return damaged
  }
}

export const showInput = (stored: StoredValue | undefined, limit = maxValueLength): Shown =>
  show(stored, "inputMasks", limit)

const isExit = Schema.is(
  Schema.Union([
    Schema.TaggedStruct("Success", { value: Schema.optionalKey(Schema.Json) }),
    Schema.TaggedStruct("Failure", {
      cause: Schema.Array(
        Schema.Union([
          Schema.TaggedStruct("Fail", { error: Schema.Json }),
          Schema.TaggedStruct("Die", { defect: Schema.Json }),
          Schema.TaggedStruct("Interrupt", {})
        ])
      )
    })
  ])
)

/** An exit as a result or an error. A typed failure is shown before a defect. */
export const showExit = (stored: StoredValue | undefined, limit = maxValueLength): ShownOutcome => {
  const shown = show(stored, "exitMasks", limit)
  if ("omitted" in shown) return { outcomeOmitted: shown.omitted }
  const exit: unknown = shown.value
  if (!isExit(exit)) return { outcomeOmitted: damaged.omitted }
  const masked = (value: Json) => hidePasswords(value, passwordsOfExit(stored?.text))
  if (exit._tag === "Success") return { result: masked(exit.value ?? null) }
  const failure = exit.cause.find((reason) => reason._tag === "Fail")
  if (failure) return { error: masked(failure.error), errorKind: "failure" }
  const defect = exit.cause.find((reason) => reason._tag === "Die")
  return defect ? { error: masked(defect.defect), errorKind: "defect" } : { errorKind: "interrupt" }
}
