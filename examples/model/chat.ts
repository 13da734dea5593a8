/** One request to an OpenAI-compatible chat endpoint, as an action. */
import { Layer, Schema } from "effect"
import { Action, Fault } from "signalbox"
import { readSettings } from "./settings.ts"

/** Asking again would not help. Whatever else the action throws, such as a 503 or a broken connection, is retried. */
export class ModelFailed extends Schema.TaggedError<ModelFailed>()("model/Failed", {
  code: Schema.Literals(["rejected", "refused", "truncated", "malformed"]),
  message: Schema.String
}) {}
Fault.register("model/Failed", "dependency")

export const longestText = 10_000
const mostCalls = 20

/** `arguments` is text that the model wrote. It should be JSON, but may be anything. */
export const ToolCall = Schema.Struct({
  id: Schema.String,
  type: Schema.Literal("function"),
  function: Schema.Struct({ name: Schema.String, arguments: Schema.String })
})

export const Message = Schema.Union([
  Schema.Struct({ role: Schema.Literals(["system", "user"]), content: Schema.String }),
  Schema.Struct({ role: Schema.Literal("assistant"), content: Schema.String, tool_calls: Schema.Array(ToolCall) }),
  Schema.Struct({ role: Schema.Literal("tool"), tool_call_id: Schema.String, content: Schema.String })
])

/** Gives the model's whole reply: a text, calls of the `tools` that it was offered, or both. */
export const AskModel = Action.make("model/ask-model", {
  payload: { messages: Schema.Array(Message), tools: Schema.optionalKey(Schema.Array(Schema.Json)) },
  success: Schema.Struct({ text: Schema.String, calls: Schema.Array(ToolCall) }),
  error: ModelFailed,
  nondeterministic: true,
  timeout: "2 minutes"
})

const maybeText = Schema.optional(Schema.NullOr(Schema.String))

const Completion = Schema.fromJsonString(
  Schema.Struct({
    choices: Schema.NonEmptyArray(
      Schema.Struct({
        finish_reason: maybeText,
        message: Schema.Struct({
          content: maybeText,
          refusal: maybeText,
          tool_calls: Schema.optional(Schema.NullOr(Schema.Array(ToolCall)))
        })
      })
    )
  })
)

const failed = (code: ModelFailed["code"], message: string) => new ModelFailed({ code, message })

/** Retry-After holds seconds or a date. Anything else gives NaN, which asks for no wait. */
const millisUntil = (retryAfter: string) =>
  /^\d{1,9}(\.\d+)?$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now()

// An error's body may quote the key, and a failure is stored. So only its status is kept.
const errorFor = ({ status, headers }: Response) => {
  const answered = `The model's endpoint answered ${status}.`
  if (status === 408 || status === 429 || status >= 500) {
    return Object.assign(new Error(answered), { retryAfterMs: millisUntil(headers.get("retry-after") ?? "") })
  }
  const suspects = status === 401 || status === 403 ? "MODEL_API_KEY" : "MODEL_BASE_URL and MODEL_NAME"
  return failed("rejected", `${answered} Check ${suspects}.`)
}

const firstChoice = (body: string) => {
  try {
    return Schema.decodeSync(Completion)(body).choices[0]
  } catch {
    throw failed("malformed", "The endpoint's reply is not a chat completion.")
  }
}

const replyIn = (body: string, hasTools: boolean) => {
  const { finish_reason: reason, message } = firstChoice(body)
  if (message.refusal) throw failed("refused", `The model refused: ${message.refusal.slice(0, 500)}`)
  if (reason === "content_filter") throw failed("refused", "The endpoint's content filter stopped the reply.")
  if (reason === "length") throw failed("truncated", "The reply was cut off at the model's token limit.")
  const text = message.content?.trim() ?? ""
  const calls = message.tool_calls ?? []
  if (calls.length > 0 && !hasTools) throw failed("malformed", "The model called a tool, but none was offered.")
  if (calls.length > mostCalls) throw failed("malformed", `The reply has over ${mostCalls} tool calls.`)
  if (!text && calls.length === 0) throw failed("malformed", "The model's reply has no text.")
  if (text.length > longestText) throw failed("malformed", `The reply has over ${longestText} characters.`)
  return { text, calls }
}

// The settings are read as the flows file loads, so a missing one stops the start and not some later run.
export const askModel = Layer.suspend(() => {
  const { endpoint, model, key } = readSettings()
  return AskModel.implement(async ({ messages, tools }, step) => {
    const response = await fetch(endpoint, {
      method: "POST",
      headers: { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) },
      body: JSON.stringify({ model, messages, tools }),
      redirect: "manual",
      signal: step.signal
    })
    if (response.ok) return replyIn(await response.text(), tools !== undefined)
    await response.body?.cancel()
    throw errorFor(response)
  })
})
