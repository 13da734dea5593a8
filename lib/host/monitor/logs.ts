/** How a host speaks: in plain lines for a terminal, or in one JSON object a line for a collector. */
import * as Console from "effect/Console"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import { formatJson } from "effect/Formatter"
import * as Logger from "effect/Logger"
import * as Tracer from "effect/Tracer"
import { stepOfLog } from "../../engine/runtime/step/logs.ts"
import { asText } from "../terminal.ts"

export const LogsAreJson = Context.Reference<boolean>("signalbox/LogsAreJson", { defaultValue: () => false })

const jsonLogger = Logger.make((options) => {
  const { fiber } = options
  const span = Context.getOrUndefined(fiber.context, Tracer.ParentSpan)
  const trace = span && { traceId: span.traceId, spanId: span.spanId }
  return formatJson({ ...Logger.formatStructured.log(options), ...stepOfLog(fiber), ...trace })
}).pipe(Logger.withLeveledConsole)

/** Neither has Effect's `tracerLogger`, which would copy every line into a span. */
export const logServices = (format: string | undefined): Context.Context<never> =>
  Context.make(LogsAreJson, format === "json").pipe(
    Context.add(Logger.CurrentLoggers, new Set([format === "json" ? jsonLogger : Logger.defaultLogger]))
  )

/** An error's message may quote anyone's text. */
const printable = (text: string) => text.split(/\r?\n/).map(asText).join("\n")

/** A line of the host's own, on standard output. */
export const say = (text: string): Effect.Effect<void> =>
  LogsAreJson.use((isJson) => (isJson ? Effect.logInfo(text) : Console.log(printable(text))))

/** Something that is wrong and does not end the process, on standard error. */
export const complain = (text: string): Effect.Effect<void> =>
  LogsAreJson.use((isJson) => (isJson ? Effect.logWarning(text) : Console.error(printable(text))))

/** Why the process ends, on standard error. */
export const sayLastWords = (text: string): Effect.Effect<void> =>
  LogsAreJson.use((isJson) => (isJson ? Effect.logFatal(text) : Console.error(printable(text))))
