/** What the engine refuses to store. */
import * as Redacted from "effect/Redacted"
import { isPlainObject } from "../../plan/values.ts"
import { LimitExceeded } from "./errors.ts"
import { parseExecutionId } from "../../flow/roundIds.ts"

/** The most bytes of JSON in a payload, a result or a signal. */
export const maxValueBytes = 8 * 1024 * 1024
/** The most characters in a run's id or key, and in the tag of a flow or an action. */
export const maxIdLength = 256
/** The most bytes in the name of a signal, a deferred or a clock. */
export const maxNameBytes = 2_048

const maxValueDepth = 1_000

const isTooDeep = (json: unknown): boolean => {
  let level = [json]
  // A value that holds itself ends the search too, and `JSON.stringify` then names it.
  const seen = new Set<unknown>()
  for (let depth = 0; depth <= maxValueDepth; depth++) {
    const containers = level.filter(
      (value) => typeof value === "object" && value !== null && !seen.has(value) && seen.add(value)
    )
    if (containers.length === 0) return false
    level = containers.flatMap((container) => Object.values(container as object))
  }
  return true
}

const checkDepth = (subject: string, json: unknown): void => {
  if (!isTooDeep(json)) return
  const message = `${subject} is nested more than ${maxValueDepth} levels deep`
  throw new LimitExceeded({ code: "value_too_large", message })
}

/** The first thing in a value that JSON would turn into something else. An error may become its fields. */
const findInexact = (json: unknown): string | undefined => {
  if (typeof json === "number") return Number.isFinite(json) ? undefined : String(json)
  if (typeof json === "function" || typeof json === "symbol") return `a ${typeof json}`
  if (typeof json !== "object" || json === null) return undefined
  if (Redacted.isRedacted(json)) return "a Redacted"
  const isData = Array.isArray(json) || isPlainObject(json) || (json instanceof Error && "_tag" in json)
  if (!isData) return `a ${json.constructor.name}`
  for (const member of Object.values(json)) {
    const found = findInexact(member)
    if (found !== undefined) return found
  }
  return undefined
}

const jsonText = (subject: string, json: unknown) => {
  try {
    return JSON.stringify(json)
  } catch (cause) {
    checkDepth(subject, json)
    throw new TypeError(`${subject} is not JSON: ${(cause as Error).message}`, { cause })
  }
}

/** The JSON text of a value. Throws if there is none, or it is too large. */
export const boundedJson = (subject: string, json: unknown): string => {
  const text = jsonText(subject, json)
  if (text.length > 2 * maxValueDepth) checkDepth(subject, json)
  // A UTF-16 unit takes at most three bytes, so most texts need no counting.
  if (text.length * 3 <= maxValueBytes) return text
  const bytes = Buffer.byteLength(text)
  if (bytes <= maxValueBytes) return text
  const message = `${subject} is ${bytes} bytes of JSON, and the limit is ${maxValueBytes} (8 MiB). Store it elsewhere and pass a reference.`
  throw new LimitExceeded({ code: "value_too_large", message })
}

/** Like `boundedJson`, but also throws for what `Schema.Any` lets through and JSON would change, such as a `Date`. */
export const exactJson = (subject: string, json: unknown): string => {
  const text = boundedJson(subject, json)
  const inexact = findInexact(json)
  if (inexact === undefined) return text
  throw new TypeError(`${subject} holds ${inexact}, which JSON cannot keep. Declare it in the schema.`)
}

const refuse = (subject: string, problem: string): never => {
  throw new LimitExceeded({ code: "name_invalid", message: `${subject} ${problem}` })
}

// SQLite cuts text at a NUL, and half a surrogate pair has no UTF-8 form, so two such names could become one.
const checkText = (subject: string, text: string) => {
  if (/[\p{Cc}\p{Cs}]/u.test(text)) refuse(subject, "has a control character or half a surrogate pair in it")
}

export const checkId = (subject: string, id: string): void => {
  if (id === "") refuse(subject, "is empty")
  if (id.length > maxIdLength) refuse(subject, `has ${id.length} characters, and the limit is ${maxIdLength}`)
  checkText(subject, id)
}

export const checkRunId = (id: string): void => {
  checkId("The run's id", id)
  if (id === "." || id === "..") refuse("The run's id", "cannot be only dots, which a URL would drop")
  if (parseExecutionId(id).round !== undefined) refuse("The run's id", "has the form that is kept for rounds")
}

export const checkName = (subject: string, name: string): void => {
  if (Buffer.byteLength(name) > maxNameBytes) refuse(subject, `is longer than ${maxNameBytes} bytes`)
  checkText(subject, name)
}

/** Makes a text fit to store as a label, where it is only there for people to read and search. */
export const printable = (text: string): string => text.slice(0, maxIdLength).replace(/[\p{Cc}\p{Cs}]/gu, "\uFFFD")
