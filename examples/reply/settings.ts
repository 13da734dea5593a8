/** Which model drafts replies. Nothing has a default that would send a customer's words anywhere. */
import { Config, Duration, Effect, Option, Redacted } from "effect"

export interface ModelSettings {
  readonly endpoint: URL
  readonly model: string
  readonly key: Redacted.Redacted<string> | undefined
  readonly timeoutMs: number
}

// No message repeats a value, since a URL or a key may hold a secret.
const wrong = (message: string) => Effect.fail(new Error(message))

const required = (name: string, what: string) =>
  Effect.mapError(Config.NonEmptyString(name), () => new Error(`Set ${name} to ${what}.`))

const endpoint = Effect.gen(function* () {
  const base = yield* required("MODEL_BASE_URL", "the address of an OpenAI-compatible API, which often ends in /v1")
  const url = URL.canParse(base) ? new URL(base) : undefined
  if (!url || !/^https?:$/.test(url.protocol)) return yield* wrong("MODEL_BASE_URL must be an http or https URL.")
  if (url.username || url.password) return yield* wrong("MODEL_BASE_URL must hold no credentials. Use MODEL_API_KEY.")
  url.pathname = `${url.pathname.replace(/\/$/, "")}/chat/completions`
  return url
})

const key = Effect.gen(function* () {
  const given = Option.getOrUndefined(yield* Config.option(Config.Redacted("MODEL_API_KEY")))
  const fitsHeader = !given || /^[!-~]+$/.test(Redacted.value(given))
  return fitsHeader ? given : yield* wrong("MODEL_API_KEY has a space, a line break or a character outside ASCII.")
})

const timeoutMs = Config.Duration("MODEL_TIMEOUT").pipe(
  Config.withDefault(Duration.minutes(1)),
  Effect.map((timeout) => Math.ceil(Duration.toMillis(timeout))),
  Effect.filterOrFail((millis) => millis > 0 && millis <= 300_000),
  Effect.mapError(() => new Error('MODEL_TIMEOUT must be a duration of up to five minutes, such as "90 seconds".'))
)

export const modelSettings: Effect.Effect<ModelSettings, Error> = Effect.all({
  endpoint,
  model: required("MODEL_NAME", "the name of a model that the API serves"),
  key,
  timeoutMs
})
