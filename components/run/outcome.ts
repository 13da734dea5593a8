import type { Json, StepAttempt } from "../../lib/api/client.ts"
import { isObject } from "../form/shape.ts"
import { faultName } from "../runs/status.ts"

const maxLength = 400

const describe = (error: Json): string => {
  if (typeof error === "string" && error !== "") return error
  if (!isObject(error)) return JSON.stringify(error)
  const { message, _tag } = error
  if (typeof message === "string" && message !== "") return message
  return typeof _tag === "string" ? faultName(_tag) : JSON.stringify(error)
}

/** An error in a line or two. The whole value is shown elsewhere. */
export const errorSummary = ({
  error,
  errorKind,
  outcomeOmitted
}: Pick<StepAttempt, "error" | "errorKind" | "outcomeOmitted">) => {
  if (errorKind === "interrupt") return "It was interrupted."
  const text = error === undefined ? (outcomeOmitted ?? "No error was recorded.") : describe(error)
  return text.length > maxLength ? `${text.slice(0, maxLength)}…` : text
}
