/** Finds what makes a question unanswerable, before anyone is asked it. */
import { checkAnswerBounds, exceeds } from "./bounds.ts"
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
  readonly assignees?: ReadonlyArray<string> | undefined
  readonly context?: unknown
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

// An empty list is refused, since a lookup that found nobody must not open the question to everybody.
const checkAssignees = ({ assignees }: Question): string | undefined => {
  if (assignees === undefined) return undefined
  if (assignees.length === 0) return "assignees is empty. Name someone, or leave it out."
  if (assignees.length > limits.maxAssignees) return `There are more than ${limits.maxAssignees} assignees.`
  const odd = assignees.findIndex((name) => name.trim() === "" || name.length > 256 || /[\p{Cc}\p{Cs}]/u.test(name))
  return odd < 0 ? undefined : `Assignee ${odd + 1} is blank, is over 256 characters, or holds a control character.`
}

const checkContext = ({ context }: Question): string | undefined => {
  const excess = context === undefined ? undefined : checkAnswerBounds(context)
  return excess && clip(`The context is out of bounds. ${excess}`)
}

/** Why a question cannot be asked, or `undefined` if it can. */
export const checkRequest = (question: Question): string | undefined =>
  checkText(question) ??
  checkBudget(question) ??
  checkOptions(question) ??
  checkSchema(question) ??
  checkAssignees(question) ??
  checkContext(question)
