/** The passwords in what a wait says of itself. A question is stored as it was asked, and masked when it is shown. */
import type { Json, WaitDetail } from "../entries.ts"
import { hideInText, hidePasswords, type Passwords, passwordsIn } from "./passwords.ts"

interface Wording {
  readonly message?: string
  readonly question?: { readonly prompt: string; readonly context?: Json }
  readonly passwords?: Passwords | undefined
}

/** A stored detail that lists the passwords in it. */
export const detailWithPasswords = (text: string, known: Iterable<string>): string => {
  const { passwords: listed = [], searchText: _, ...detail } = JSON.parse(text) as WaitDetail
  const { message, question } = detail
  const passwords = passwordsIn([message, question?.prompt, question?.context], new Set([...listed, ...known]))
  if (passwords === undefined) return listed.length === 0 ? text : JSON.stringify(detail)
  const shown = maskDetail({ ...detail, passwords }).question
  const searchText = shown && `${shown.prompt}\n${JSON.stringify(shown.context) ?? ""}`
  return JSON.stringify({ ...detail, passwords, searchText })
}

export const maskDetail = <Detail extends Wording>(detail: Detail): Detail => {
  const { message, question, passwords } = detail
  if (passwords === undefined) return detail
  const context = question?.context === undefined ? {} : { context: hidePasswords(question.context, passwords) }
  return {
    ...detail,
    passwords: undefined,
    ...(message !== undefined && { message: hideInText(message, passwords) }),
    ...(question && { question: { ...question, prompt: hideInText(question.prompt, passwords), ...context } })
  }
}
