/** One request to an OpenAI-compatible chat endpoint. */
import { Clock, Effect, Option, Redacted, Schema } from "effect"
import { Fault } from "signalbox"
import type { ModelSettings } from "./settings.ts"

/** The endpoint is away, slow or overloaded, so the same request may succeed later. */
class ModelBusy extends Schema.TaggedError<ModelBusy>()("reply/ModelBusy", { message: Schema.String }) {}

/** The endpoint is busy, and said when to come back. */
class ModelThrottled extends Schema.TaggedError<ModelThrottled>()("reply/ModelThrottled", {
  waitMs: Schema.Finite,
  message: Schema.String
}) {}

class ModelFailed extends Schema.TaggedError<ModelFailed>()("reply/ModelFailed", {
  code: Schema.Literals(["rejected", "refused", "truncated", "malformed"]),
  message: Schema.String
}) {}

export const ModelError = Schema.Union([ModelBusy, ModelThrottled, ModelFailed])

Fault.register("reply/ModelBusy", "dependency")
Fault.register("reply/ModelThrottled", "dependency")
Fault.register("reply/ModelFailed", "dependency")

export const longestText = 10_000

const failed = (code: ModelFailed["code"], message: string) => new ModelFailed({ code, message })

const maybeText = Schema.optional(Schema.NullOr(Schema.String))

const readCompletion = Schema.decodeUnknownOption(
  Schema.fromJsonString(
    Schema.Struct({
      choices: Schema.NonEmptyArray(
        Schema.Struct({ finish_reason: maybeText, message: Schema.Struct({ content: maybeText, refusal: maybeText }) })
      )
    })
  )
)

const post = ({ endpoint, key, timeoutMs }: ModelSettings, request: object) => {
  const timeout = AbortSignal.timeout(timeoutMs)
  return Effect.tryPromise({
    try: async (interrupted) => {
      const response = await fetch(endpoint, {
        method: "POST",
        headers: { "content-type": "application/json", ...(key && { authorization: `Bearer ${Redacted.value(key)}` }) },
        body: JSON.stringify(request),
        redirect: "manual",
        signal: AbortSignal.any([interrupted, timeout])
      })
      if (response.ok) return { status: response.status, body: await response.text() }
      // An error's body may quote the key, and a failure is stored. So only its status is kept.
      await response.body?.cancel()
      return { status: response.status, retryAfter: response.headers.get("retry-after") }
    },
    catch: () =>
      new ModelBusy({
        message: timeout.aborted
          ? `The model gave no whole reply within ${timeoutMs} ms. MODEL_TIMEOUT sets this.`
          : `The connection to ${endpoint.host} failed. Check MODEL_BASE_URL.`
      })
  })
}

/** Retry-After holds seconds or a date. Anything else gives NaN. */
const millisUntil = (retryAfter: string, now: number) =>
  /^\d{1,9}(\.\d+)?$/.test(retryAfter) ? Math.ceil(Number(retryAfter) * 1000) : Date.parse(retryAfter) - now

const failureFor = (status: number, waitMs: number) => {
  const answered = `The model's endpoint answered ${status}.`
  if (status === 408 || status === 429 || status >= 500) {
    return waitMs > 0
      ? new ModelThrottled({ waitMs, message: `${answered} It asks for a wait of ${Math.ceil(waitMs / 1000)} s.` })
      : new ModelBusy({ message: answered })
  }
  const suspects = status === 401 || status === 403 ? "MODEL_API_KEY" : "MODEL_BASE_URL and MODEL_NAME"
  return failed("rejected", `${answered} Check ${suspects}.`)
}

const textOf = Effect.fnUntraced(function* (body: string) {
  const choice = Option.getOrUndefined(readCompletion(body))?.choices[0]
  if (!choice) return yield* failed("malformed", "The endpoint's reply is not a chat completion.")
  const { finish_reason: reason, message } = choice
  if (message.refusal) return yield* failed("refused", `The model refused: ${message.refusal.slice(0, 500)}`)
  if (reason === "content_filter") return yield* failed("refused", "The endpoint's content filter stopped the reply.")
  if (reason === "length") return yield* failed("truncated", "The reply was cut off at the model's token limit.")
  const text = message.content?.trim()
  if (!text) return yield* failed("malformed", "The model's reply has no text.")
  if (text.length > longestText) return yield* failed("malformed", `The reply has over ${longestText} characters.`)
  return text
})

/** Gives the model's whole reply, or fails. Half a reply is never given. */
export const complete = Effect.fnUntraced(function* (settings: ModelSettings, system: string, prompt: string) {
  const messages = [
    { role: "system", content: system },
    { role: "user", content: prompt }
  ]
  const { status, body, retryAfter } = yield* post(settings, { model: settings.model, messages })
  if (body !== undefined) return yield* textOf(body)
  return yield* failureFor(status, millisUntil(retryAfter ?? "", yield* Clock.currentTimeMillis))
})
