/** Finds what makes a question unanswerable, before anyone is asked it. */
import { exceeds } from "./bounds.ts"
import * as limits from "./limits.ts"
import { clip } from "./rejections.ts"
import type { Request } from "./validate.ts"
import { validateSchema } from "./validateSchema.ts"

/** A whole question, as a body writes it. */
export interface Question extends Request {
  readonly name: string
  readonly prompt: string
  readonly timeoutMs?: number | undefined
  readonly maxAttempts?: number | undefined
}

const checkText = ({ name, prompt }: Question): string | undefined => {
  if (name === "") return "The task's name is empty."
  if (/[\p{Cc}\p{Cs}]/u.test(name)) return "The task's name holds a control character or half a surrogate pair."
  if (exceeds(name, limits.maxTaskNameBytes)) return `The task's name is over ${limits.maxTaskNameBytes} bytes.`
  return exceeds(prompt, limits.maxPromptBytes) ? `The prompt is over ${limits.maxPromptBytes} bytes.` : undefined
}

const checkBudget = ({ maxAttempts = limits.defaultMaxAttempts, timeoutMs = 0 }: Question): string | undefined => {
  if (!Number.isInteger(maxAttempts) || maxAttempts < 1 || maxAttempts > limits.maxAttemptBudget) {
    return `maxAttempts must be a whole number from 1 to ${limits.maxAttemptBudget}, not ${maxAttempts}.`
  }
  const isLengthOfTime = timeoutMs >= 0 && timeoutMs <= Number.MAX_SAFE_INTEGER
  return isLengthOfTime ? undefined : `timeoutMs must be from 0 to ${Number.MAX_SAFE_INTEGER}, not ${timeoutMs}.`
}

const checkOptions = ({ kind, options = [] }: Question): string | undefined => {
  if (kind === "select" && options.length === 0) return "A select question needs options, and this one has none."
  if (options.length > limits.maxOptions) return `There are more than ${limits.maxOptions} options.`
  const large = options.findIndex((option) => exceeds(option, limits.maxOptionBytes))
  return large < 0 ? undefined : `Option ${large + 1} is over ${limits.maxOptionBytes} bytes.`
}

const checkSchema = ({ kind, schema }: Question): string | undefined => {
  if (schema === undefined) return undefined
  return kind === "json" ? validateSchema(schema, ["schema"]) : clip(`A schema needs the kind "json", not "${kind}".`)
}

/** Why a question cannot be asked, or `undefined` if it can. */
export const checkRequest = (question: Question): string | undefined =>
  checkText(question) ?? checkBudget(question) ?? checkOptions(question) ?? checkSchema(question)
