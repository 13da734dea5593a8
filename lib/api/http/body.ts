/** Reads a request's body, within a bound, as JSON that parsing will not change. */
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import * as Stream from "effect/Stream"
import { nestsDeeperThan } from "../../operator/values/values.ts"
import { parseExactJson } from "../definition/index.ts"
import { Rejection } from "./problem.ts"

export interface BodyLimit {
  readonly bytes: number
  readonly words: string
}

/** Room for a value of 8 MiB and the fields around it. */
export const bodyLimit: BodyLimit = { bytes: 8 * 1024 * 1024 + 64 * 1024, words: "8 MiB" }
export const strangersBodyLimit: BodyLimit = { bytes: 16 * 1024, words: "16 KiB" }

/** Room for a value as deep as a plan allows. What is taken must be able to be shown again. */
const maxDepth = 1024

const malformed = (code: string, message: string) => new Rejection({ kind: "malformed", code, message })

const readBytes = Effect.fnUntraced(function* ({ body, headers }: Request, limit: BodyLimit) {
  const tooLarge = () =>
    new Rejection({ kind: "too_large", code: "body_too_large", message: `The body is larger than ${limit.words}.` })
  if (Number(headers.get("content-length")) > limit.bytes) return yield* tooLarge()
  if (body === null) return new Uint8Array()

  let size = 0
  const chunks = yield* Stream.fromReadableStream({
    evaluate: () => body,
    onError: () => malformed("body_incomplete", "The body was cut short."),
    // Cancelling the body would close the connection before the refusal is sent.
    releaseLockOnEnd: true
  }).pipe(
    Stream.tap((chunk) => ((size += chunk.length) > limit.bytes ? Effect.fail(tooLarge()) : Effect.void)),
    Stream.runCollect
  )
  return Buffer.concat(chunks)
})

/** The body's JSON text, whatever its `Content-Type` says. An empty body is an empty object. */
export const readJsonText = Effect.fnUntraced(function* (request: Request, limit: BodyLimit) {
  const bytes = yield* readBytes(request, limit)
  const text = yield* Effect.try({
    try: () => new TextDecoder("utf-8", { fatal: true }).decode(bytes),
    catch: () => malformed("malformed_text", "The body is not valid UTF-8. Save or send it in that encoding.")
  })
  if (text.trim() === "") return "{}"
  const parsed = parseExactJson(text)
  if (Result.isFailure(parsed)) {
    const { code, message } = parsed.failure
    return yield* new Rejection({ kind: code === "malformed_json" ? "malformed" : "invalid", code, message })
  }
  if (nestsDeeperThan(maxDepth, parsed.success)) {
    const message = `The JSON is nested more than ${maxDepth} levels deep.`
    return yield* new Rejection({ kind: "invalid", code: "too_deep", message })
  }
  return text
})
