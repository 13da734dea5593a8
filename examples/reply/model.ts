/** One request to an OpenAI-compatible chat endpoint. */
import { Effect, Option, Redacted, Schema } from "effect"
import { Fault } from "signalbox"
import type { ModelSettings } from "./settings.ts"

/** The endpoint answered 429 or 5xx, so the same request may succeed later. */
class ModelBusy extends Schema.TaggedError<ModelBusy>()("reply/ModelBusy", { message: Schema.String }) {}

class ModelFailed extends Schema.TaggedError<ModelFailed>()("reply/ModelFailed", {
  code: Schema.Literals(["unreachable", "timeout", "rejected", "refused", "truncated", "malformed"]),
  message: Schema.String
}) {}

export const ModelError = Schema.Union([ModelBusy, ModelFailed])

Fault.register("reply/ModelBusy", "dependency")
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
      return { status: response.status }
    },
    catch: () =>
      timeout.aborted
        ? failed("timeout", `The model gave no whole reply within ${timeoutMs} ms. MODEL_TIMEOUT sets this.`)
        : failed("unreachable", `The connection to ${endpoint.host} failed. Check MODEL_BASE_URL.`)
  })
}

const failureFor = (status: number) => {
  const answered = `The model's endpoint answered ${status}.`
  if (status === 429 || status >= 500) return new ModelBusy({ message: answered })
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
  const { status, body } = yield* post(settings, { model: settings.model, messages })
  return yield* body === undefined ? failureFor(status) : textOf(body)
})
