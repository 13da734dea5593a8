/** Reads JSON text without ever changing a number. */
import * as Result from "effect/Result"
import { compareNumber, parse } from "lossless-json"
import type { Json } from "./common.ts"

/** Why a text was refused. */
export interface JsonFault {
  readonly code: "malformed_json" | "inexact_number" | "too_deep"
  readonly message: string
}

class Inexact {
  readonly text: string
  constructor(text: string) {
    this.text = text
  }
}

/** Whether the number would be written out again with the same value. */
const survives = (digits: string) => {
  const number = Number(digits)
  return String(number) === digits || (Number.isFinite(number) && compareNumber(digits, String(number)) === 0)
}

const pathTo = (wanted: Inexact, value: unknown, path: string): string | undefined => {
  if (value === wanted) return path
  if (typeof value !== "object" || value === null) return undefined
  for (const [key, member] of Object.entries(value)) {
    const step = Array.isArray(value) ? `[${key}]` : path === "" ? key : `.${key}`
    const found = pathTo(wanted, member, path + step)
    if (found !== undefined) return found
  }
  return undefined
}

const clip = (text: string) => (text.length > 200 ? `${text.slice(0, 200)}…` : text)

const syntaxFault = (text: string, { message }: Error): JsonFault => {
  const position = Number(/at position (\d+)$/.exec(message)?.[1])
  const trailingComma = /[\]}]/.test(text.charAt(position)) && text.slice(0, position).trimEnd().endsWith(",")
  const cause = trailingComma ? `remove the trailing comma before position ${position}` : clip(message)
  return { code: "malformed_json", message: `This is not valid JSON: ${cause}.` }
}

/** Parses JSON, past a byte-order mark. It refuses a number that a double cannot hold, and a key with two values. */
export const parseExactJson = (source: string): Result.Result<Json, JsonFault> => {
  const text = source.replace(/^\uFEFF/, "")
  let inexact: Inexact | undefined
  try {
    const checked = parse(text, null, (digits) =>
      survives(digits) ? Number(digits) : (inexact ??= new Inexact(digits))
    )
    // The value comes from JSON.parse, which alone keeps a key named `__proto__`.
    if (inexact === undefined) return Result.succeed(JSON.parse(text) as Json)
    const field = pathTo(inexact, checked, "")
    const where = field ? ` at ${clip(field)}` : ""
    return Result.fail({
      code: "inexact_number",
      message: `The number ${clip(inexact.text)}${where} cannot be held exactly, and would be changed.`
    })
  } catch (error) {
    if (error instanceof RangeError) return Result.fail({ code: "too_deep", message: "The JSON is nested too deeply." })
    return Result.fail(syntaxFault(text, error as Error))
  }
}
