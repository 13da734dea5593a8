/** Who gets a mail. */
import { addressOf } from "../store/access/names.ts"
import type { QuestionWait } from "./notice.ts"

/** Gives the addresses of the people whom a question is assigned to. */
export type RecipientsOf = (wait: QuestionWait) => Promise<ReadonlyArray<string>>

/** The assignees that are addresses. It knows no groups. */
export const assignedAddresses: RecipientsOf = async ({ question }) =>
  question.assignees?.filter((assignee) => assignee.includes("@")) ?? []

/** Operators hear of runs, and of each question that would otherwise reach nobody. */
export const recipientsFor = async (
  asked: QuestionWait | undefined,
  recipientsOf: RecipientsOf,
  operators: ReadonlyArray<string>
): Promise<Array<string>> => {
  const excluded = asked?.question.excludeStarter ? addressOf(asked.startedBy ?? "").toLowerCase() : undefined
  const eligible = (addresses: ReadonlyArray<string>) => {
    const distinct = new Map(addresses.map((address) => [address.toLowerCase(), address]))
    return [...distinct].filter(([folded]) => folded !== excluded).map(([, address]) => address)
  }
  const assigned = asked ? eligible(await recipientsOf(asked)) : []
  return assigned.length > 0 ? assigned : eligible(operators)
}
