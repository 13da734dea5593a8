/** The passwords in what a wait says of itself. A question is stored as it was asked, and masked when it is shown. */
import type { Json, WaitDetail } from "../entries.ts"
import { type Choices, maskChoices } from "./choices.ts"
import { hideInText, hidePasswords, type Passwords, passwordsIn } from "./passwords.ts"

interface Wording {
  readonly message?: string
  readonly question?: Choices & {
    readonly prompt: string
    readonly promptParts?: ReadonlyArray<string> | undefined
    readonly context?: Json
    readonly rejection?: string
  }
  readonly passwords?: Passwords | undefined
}

/** A stored detail that lists the passwords in it. */
export const detailWithPasswords = (text: string, known: Iterable<string>): string => {
  const { passwords: listed = [], searchText: _, ...detail } = JSON.parse(text) as WaitDetail
  const { message, question } = detail
  const { prompt, context, options, schema, rejection } = question ?? {}
  const passwords = passwordsIn([message, prompt, context, options, schema, rejection], new Set([...listed, ...known]))
  if (passwords === undefined) return listed.length === 0 ? text : JSON.stringify(detail)
  const shown = maskDetail({ ...detail, passwords }).question
  const searchText = shown && `${shown.prompt}\n${JSON.stringify(shown.context) ?? ""}`
  return JSON.stringify({ ...detail, passwords, searchText })
}

/** A password that spans two parts shows only in the whole, which then counts as one plain value. */
const maskParts = (parts: ReadonlyArray<string>, passwords: Passwords): ReadonlyArray<string> => {
  const [masked, whole] = [parts.map((part) => hideInText(part, passwords)), hideInText(parts.join(""), passwords)]
  return masked.join("") === whole ? masked : ["", whole, ""]
}

export const maskDetail = <Detail extends Wording>(detail: Detail): Detail => {
  const { message, question, passwords } = detail
  if (passwords === undefined) return detail
  const context = question?.context === undefined ? {} : { context: hidePasswords(question.context, passwords) }
  const rejection = question?.rejection === undefined ? {} : { rejection: hideInText(question.rejection, passwords) }
  return {
    ...detail,
    passwords: undefined,
    ...(message !== undefined && { message: hideInText(message, passwords) }),
    ...(question && {
      question: {
        ...question,
        prompt: hideInText(question.prompt, passwords),
        ...(question.promptParts && { promptParts: maskParts(question.promptParts, passwords) }),
        ...context,
        ...rejection,
        ...maskChoices(question, passwords)
      }
    })
  }
}
