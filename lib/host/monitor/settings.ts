/** Whether traces are on, by the variables that every OpenTelemetry program reads. */
import * as Effect from "effect/Effect"
import { StartError } from "../StartError.ts"

export interface TraceSettings {
  readonly protocol: "http/protobuf" | "http/json"
  /** Every `OTEL_` variable that is set. */
  readonly variables: Readonly<Record<string, string | undefined>>
}

const refuse = (message: string) =>
  new StartError({ message: `${message} To send no traces, set OTEL_TRACES_EXPORTER=none.` })

export const readTraceSettings = Effect.fnUntraced(function* (
  env: TraceSettings["variables"]
): Effect.fn.Return<TraceSettings | undefined, StartError> {
  const variables = Object.fromEntries(Object.entries(env).filter(([name, value]) => name.startsWith("OTEL_") && value))
  const nameOf = (setting: string) =>
    [`OTEL_EXPORTER_OTLP_TRACES_${setting}`, `OTEL_EXPORTER_OTLP_${setting}`].find((name) => name in variables) ?? ""

  const endpoint = variables[nameOf("ENDPOINT")]
  const exporters = (variables.OTEL_TRACES_EXPORTER ?? "otlp").toLowerCase().split(/\s*,\s*/)
  const isDisabled = variables.OTEL_SDK_DISABLED?.toLowerCase() === "true"
  if (endpoint === undefined || isDisabled || !exporters.includes("otlp")) return undefined

  if (!/^https?:\/\/[^@]+$/i.test(endpoint) || !URL.canParse(endpoint)) {
    return yield* refuse(`${nameOf("ENDPOINT")} must be a URL such as http://127.0.0.1:4318, with no password in it.`)
  }
  const protocol = variables[nameOf("PROTOCOL")] ?? "http/protobuf"
  if (protocol !== "http/protobuf" && protocol !== "http/json") {
    return yield* refuse(`${nameOf("PROTOCOL")} must be http/protobuf or http/json, not ${JSON.stringify(protocol)}.`)
  }
  return { protocol, variables }
})
