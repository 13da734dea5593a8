/** Hashes of values. Stored runs depend on every byte of these, so they never change. */
import { sha256 as hash } from "@noble/hashes/sha2.js"
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js"
import canonicalize from "canonicalize"
import * as Redacted from "effect/Redacted"
import { hasToJson, isPlainObject, kindOf } from "./values.ts"

// Asked for and not imported, so that this file still runs in a browser.
const native = globalThis.process?.getBuiltinModule?.("node:crypto")?.hash

/** The SHA-256 of a text's UTF-8 bytes, in hex. */
export const sha256 = (text: string): string => (native ? native("sha256", text) : bytesToHex(hash(utf8ToBytes(text))))

// JSON.stringify writes each of these as null, nothing or a placeholder, so that different values would look equal.
function refuseLossy(this: Record<string, unknown>, key: string, value: unknown): unknown {
  if (Redacted.isRedacted(this[key])) throw new TypeError("A Redacted has no canonical JSON form")
  if (typeof value === "number" && !Number.isFinite(value)) throw new TypeError(`${value} has no canonical JSON form`)
  if (typeof value === "function" || typeof value === "symbol" || value instanceof Map || value instanceof Set) {
    throw new TypeError(`A ${kindOf(value)} has no canonical JSON form`)
  }
  return value
}

/** A value's RFC 8785 form. As in JSON, `toJSON` is honoured and undefined fields are left out. Throws if it has none. */
export const canonicalJson = (value: unknown): string => {
  const json: string | undefined = JSON.stringify(value, refuseLossy)
  if (json === undefined) throw new TypeError("undefined has no canonical JSON form")
  return canonicalize(JSON.parse(json)) as string
}

/** A part of a value that is not plain JSON. `path` reads like `$.items[0].when`. */
export interface Uncanonical {
  readonly path: string
  readonly reason: string
}

const loneSurrogate = /\p{Surrogate}/u

const flaw = (value: unknown): string | undefined => {
  if (value === null || typeof value === "boolean") return undefined
  if (value === undefined) return "undefined is not JSON"
  if (typeof value === "string") return loneSurrogate.test(value) ? "a lone surrogate is not valid Unicode" : undefined
  if (typeof value === "number") return Number.isFinite(value) ? undefined : `${value} is not a finite number`
  if (typeof value !== "object") return `a ${typeof value} is not JSON`
  if (Redacted.isRedacted(value)) return "a Redacted is not JSON"
  return Array.isArray(value) || isPlainObject(value) ? undefined : `an instance of ${kindOf(value)} is not JSON`
}

const findFlaw = (value: unknown, path: string, enclosing: Set<unknown>): Uncanonical | undefined => {
  const reason = enclosing.has(value) ? "a cycle is not JSON" : flaw(value)
  if (reason !== undefined) return { path, reason }
  if (typeof value !== "object" || value === null) return undefined
  enclosing.add(value)
  for (const [key, member] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
    const step = typeof key === "string" && /^[A-Za-z_$][\w$]*$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`
    const found = findFlaw(key, path + step, enclosing) ?? findFlaw(member, path + step, enclosing)
    if (found !== undefined) return found
  }
  enclosing.delete(value)
  return undefined
}

/** The first part of a value that is not already plain, canonical JSON. Nothing is converted or left out. */
export const uncanonical = (value: unknown): Uncanonical | undefined => findFlaw(value, "$", new Set())

/** One text for all equal JSON values: RFC 8785, but with a lone surrogate escaped rather than refused. */
export const sortedJson = (source: unknown): string | undefined => {
  if (Redacted.isRedacted(source)) return sortedJson(Redacted.value(source))
  const value = hasToJson(source) ? source.toJSON() : source
  if (typeof value === "number") return String(value)
  if (typeof value === "bigint") return `${value}n`
  if (typeof value !== "object" || value === null) return JSON.stringify(value)
  const parts: Array<string> = []
  if (Array.isArray(value)) {
    for (const item of value) parts.push(sortedJson(item) ?? "null")
    return `[${parts.join(",")}]`
  }
  for (const key of Object.keys(value).toSorted()) {
    const member = sortedJson((value as Record<string, unknown>)[key])
    if (member !== undefined) parts.push(`${JSON.stringify(key)}:${member}`)
  }
  return `{${parts.join(",")}}`
}

/** The digest of any JSON value, whatever the order of its keys. Equals `sha256(canonicalJson(value))` where that exists. */
export const digestJson = (value: unknown): string => sha256(sortedJson(value) ?? "undefined")
