/** The people who can sign in. */
import * as Effect from "effect/Effect"
import { Auth } from "../../auth/Auth.ts"
import { invalidEmail } from "../../auth/AuthRefusal.ts"
import { newInvitation } from "../../auth/links.ts"
import type { Principal, Role } from "../../auth/Principal.ts"
import { isEmail } from "../../auth/sessions.ts"
import type { NewInvitation } from "../../store/access/invitations.ts"
import { fold } from "../../store/access/names.ts"
import * as People from "../../store/access/people.ts"
import type { Stamp } from "../../store/commands/audit.ts"
import type { Transaction } from "../../store/database/Database.ts"
import { authorise, rolesWithin } from "../access/permissions.ts"
import { present } from "../present.ts"
import { administer, listForAdmin } from "./administer.ts"

const show = (person: People.PersonRow) =>
  present({
    id: person.id,
    email: person.email,
    role: person.role as Role,
    groups: person.groups.map(({ name }) => name),
    state: People.isActive(person) ? "active" : "invited",
    createdAt: +person.createdAt,
    linkExpiresAt: person.invitation?.expiresAt
  })

export const listPeople = (principal: Principal) => listForAdmin(principal, People.findPeople, show)

const withLink = (
  principal: Principal,
  reason: string | undefined,
  store: (tx: Transaction, invitation: NewInvitation, stamp: Stamp) => Promise<People.PersonRow>
) =>
  Auth.use(({ origin }) =>
    administer(principal, reason, async (tx, stamp) => {
      const invitation = newInvitation(origin, principal.person, stamp.at)
      return {
        person: show(await store(tx, invitation, stamp)),
        link: invitation.link,
        expiresAt: invitation.expiresAt
      }
    })
  )

export const invitePerson = Effect.fnUntraced(function* (
  principal: Principal,
  request: { email: string; role: Role; groups?: ReadonlyArray<string>; reason?: string }
) {
  yield* authorise(principal, "manage access")
  const newcomer = { email: fold(request.email), role: request.role, groups: request.groups ?? [] }
  if (!isEmail(newcomer.email)) return yield* invalidEmail()
  return yield* withLink(principal, request.reason, (tx, link, stamp) => People.invite(tx, newcomer, link, stamp))
})

/** For someone whose link has lapsed, or who has forgotten their password. */
export const renewLink = (principal: Principal, id: string, reason?: string) =>
  withLink(principal, reason, (tx, link, stamp) => People.renewLink(tx, id, link, stamp))

export const setRole = (principal: Principal, id: string, role: Role, reason?: string) =>
  administer(principal, reason, (tx, stamp) => People.setRole(tx, id, role, rolesWithin(role), stamp).then(show))

export const removePerson = (principal: Principal, id: string, reason?: string) =>
  administer(principal, reason, (tx, stamp) => People.removePerson(tx, id, stamp))
