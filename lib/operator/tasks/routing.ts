/** Who may see a task, and who may answer it. Lists, pages, answers and mail all ask here. */
import type { Principal } from "../../auth/Principal.ts"
import { addressOf, fold } from "../../store/access/names.ts"
import type { Routing } from "../../store/queries/tasks.ts"
import { denial, may } from "../access/permissions.ts"

export interface Bar {
  readonly code: "forbidden" | "not_assigned" | "own_run"
  readonly message: string
}

export const isAddress = (assignee: string): boolean => assignee.includes("@")

/** The assignees that mean this principal. A token is meant only through its groups. */
export const namesOf = ({ name, groups, tokenId }: Principal): Array<string> =>
  [...(tokenId === undefined && isAddress(name) ? [addressOf(name)] : []), ...groups].map(fold)

const isAssigned = (principal: Principal, { assignees }: Routing): boolean => {
  const names = namesOf(principal)
  return assignees.some((assignee) => names.includes(fold(assignee)))
}

const ownRun = ({ name, person }: Principal, excluded: string): string | undefined => {
  // Whoever started the run might be the one who holds such a token.
  if (person === undefined) return "This question is not for whoever started the run, and this token is nobody's."
  if (addressOf(person) !== addressOf(excluded)) return undefined
  return `${name === person ? "You" : "This token's owner"} started this run, so someone else must answer.`
}

/** Why the principal may not answer a question that is routed so, or undefined if it may. */
export const barTo = (principal: Principal, routing: Routing): Bar | undefined => {
  const isUnassigned = routing.assignees.length === 0
  const denied = denial(principal, isUnassigned ? "answer unassigned tasks" : "answer tasks")
  if (denied !== undefined) return { code: "forbidden", message: denied }
  const own = routing.excluded === null ? undefined : ownRun(principal, routing.excluded)
  if (own !== undefined) return { code: "own_run", message: own }
  if (isUnassigned || isAssigned(principal, routing)) return undefined
  return { code: "not_assigned", message: "This question is assigned to someone else." }
}

/** An assignee can still open a task that has closed, to learn what became of it. */
export const maySee = (principal: Principal, routing: Routing, answeredBy: string | null): boolean =>
  may(principal, "read runs") || isAssigned(principal, routing) || answeredBy === principal.name
