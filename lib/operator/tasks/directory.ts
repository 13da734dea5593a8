/** Who stands behind each name that a task can be assigned to. */
import { asPerson, asToken, type Principal } from "../../auth/Principal.ts"
import type { RecipientsOf } from "../../notify/recipients.ts"
import { findEveryone } from "../../store/access/holders.ts"
import { addressOf, fold, isPlainName } from "../../store/access/names.ts"
import { hasAppPeople } from "../../store/access/setUp.ts"
import type { PrismaClient, Transaction } from "../../store/database/Database.ts"
import { findQuestion, type Routing } from "../../store/queries/tasks.ts"
import { present } from "../present.ts"
import { barTo, isAddress, namesOf } from "./routing.ts"

const ownRun = "This person started the run."

/** Nearly any name may be that of a person or a group in the app. */
const problemInApp = (name: string, excluded: string | null) => {
  if (!isPlainName(name.trim())) return "Nobody can have this name."
  return isAddress(name) && fold(name) === addressOf(excluded ?? "") ? ownRun : undefined
}

export const readDirectory = async (tx: Transaction) => {
  const { users, tokens, groups } = await findEveryone(tx)
  const isPartial = await hasAppPeople(tx)
  const people = users.map(asPerson).filter(({ name }) => isAddress(name))
  const everyone = [...users.map(asPerson), ...tokens.map(asToken)]
  const behind = new Map<string, Array<Principal>>(groups.map(({ key }) => [key, []]))
  for (const { name } of people) behind.set(name, [])
  for (const principal of everyone) for (const name of namesOf(principal)) behind.get(name)?.push(principal)

  const problemWith = (name: string, excluded: string | null): string | undefined => {
    if (isPartial) return problemInApp(name, excluded)
    const bars = behind.get(fold(name))?.map((principal) => barTo(principal, { assignees: [name], excluded }))
    if (bars === undefined) return isAddress(name) ? "Nobody has this address." : "There is no group with this name."
    if (bars.includes(undefined)) return undefined
    if (!isAddress(name)) return "Nobody in this group may answer."
    return bars[0]!.code === "own_run" ? ownRun : "This person's role cannot answer tasks."
  }

  return {
    names: [...groups, ...people].map(({ name }) => name),
    /** Says of an assignee why, if at all, nobody can answer under that name. */
    describe: (name: string, excluded: string | null) =>
      present({ name: name.trim(), kind: isAddress(name) ? "person" : "group", problem: problemWith(name, excluded) }),
    /** The admin token is in no directory, and answers whatever is neither assigned nor kept from its starter. */
    isAnswerable: (routing: Routing) =>
      isPartial
        ? routing.assignees.length === 0 || routing.assignees.some((name) => !problemWith(name, routing.excluded))
        : (routing.assignees.length === 0 && routing.excluded === null) ||
          everyone.some((principal) => barTo(principal, routing) === undefined),
    peopleFor: (routing: Routing) => people.filter((person) => barTo(person, routing) === undefined)
  }
}

export type Directory = Awaited<ReturnType<typeof readDirectory>>

/**
 * Mail about an assigned question goes to the people who may answer it now. An address with no account gets it only
 * if an app has a page where its own people answer.
 */
export const recipientsIn =
  (client: PrismaClient, hasAppInbox = false): RecipientsOf =>
  ({ id }) =>
    client.$transaction(async (tx) => {
      const routing = (await findQuestion(tx, id))?.routing
      if (!routing?.assignees.length) return []
      const accounts = (await readDirectory(tx)).peopleFor(routing).map(({ name }) => name)
      return hasAppInbox ? [...routing.assignees.filter(isAddress).map(fold), ...accounts] : accounts
    })
