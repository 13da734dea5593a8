/** Reads what a person typed without ever changing its value. */
import { isSafeNumber } from "lossless-json"
import { parseExactJson } from "../../lib/api/client.ts"
import type { Json } from "./shape.ts"

export type Parsed<A> = { readonly value: A; readonly error?: never } | { readonly error: string }

export const parseNumber = (typed: string): Parsed<number> => {
  const text = typed.trim()
  if (text.includes(","))
    return { error: "A comma can mean two things. Write 1.5 for a fraction, or 1000 for a thousand." }
  const parts = /^([+-]?)(?=\.?\d)0*(\d*)(?:\.(\d*))?(e[+-]?\d+)?$/i.exec(text)
  if (!parts) return { error: "Enter a number in digits, such as 42 or 1.5." }
  const [, sign, whole, fraction, exponent = ""] = parts
  const plain = `${sign === "-" ? "-" : ""}${whole || "0"}${fraction ? `.${fraction}` : ""}${exponent}`
  return isSafeNumber(plain)
    ? { value: Number(plain) }
    : { error: `The number ${text} cannot be held exactly, and would be changed.` }
}

export const parseJson = (typed: string): Parsed<Json> => {
  if (typed.trim() === "") return { error: "Enter a JSON value." }
  const parsed = parseExactJson(typed)
  return parsed._tag === "Success" ? { value: parsed.success } : { error: parsed.failure.message }
}
