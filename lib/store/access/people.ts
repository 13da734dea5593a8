/** Adding, changing and removing people. */
import { randomUUID } from "node:crypto"
import { audit, type Stamp } from "../commands/audit.ts"
import type { Transaction } from "../database/Database.ts"
import { Declined } from "./Declined.ts"
import { groupsNamed } from "./groups.ts"
import { withGroups } from "./holders.ts"
import { type NewInvitation, putInvitation } from "./invitations.ts"
import { firstAdmin, personName } from "./names.ts"
import { revokeOwned } from "./tokens.ts"

const include = { ...withGroups, invitation: true, accounts: { select: { id: true } } } as const

export const findPeople = (tx: Transaction, role?: string) =>
  tx.user.findMany({ where: { role }, include, orderBy: { email: "asc" } })

export type PersonRow = Awaited<ReturnType<typeof findPeople>>[number]

/** Whether the person has ever signed in. */
export const isActive = ({ accounts, email }: PersonRow): boolean => accounts.length > 0 || email === firstAdmin.email

const requirePerson = async (tx: Transaction, id: string): Promise<PersonRow> => {
  const person = await tx.user.findUnique({ where: { id }, include })
  if (person === null) throw new Declined("person_not_found")
  return person
}

/** An admin who has no way to sign in yet is no successor. */
const keepAnAdmin = async (tx: Transaction, leaving: PersonRow) => {
  if (leaving.role !== "admin" || !isActive(leaving)) return
  const others = await tx.user.count({ where: { role: "admin", id: { not: leaving.id }, accounts: { some: {} } } })
  if (others === 0) throw new Declined("last_admin")
}

/** A person has seen the secret of each token and link that they made, so those must not outlast their rights. */
const withdraw = async (tx: Transaction, person: PersonRow, keptRoles: ReadonlyArray<string>, stamp: Stamp) => {
  await revokeOwned(tx, personName(person), keptRoles, stamp)
  await tx.invitation.deleteMany({ where: { issuer: personName(person) } })
}

export interface Newcomer {
  readonly email: string
  readonly role: string
  readonly groups: ReadonlyArray<string>
}

export const invite = async (tx: Transaction, { email, role, groups }: Newcomer, link: NewInvitation, stamp: Stamp) => {
  if (email === firstAdmin.email || (await tx.user.count({ where: { email } })))
    throw new Declined("email_taken", email)
  const [id, now] = [randomUUID(), new Date(stamp.at)]
  const connect = await groupsNamed(tx, groups)
  await tx.user.create({ data: { id, email, name: email, role, createdAt: now, updatedAt: now, groups: { connect } } })
  await putInvitation(tx, id, link)
  await audit(tx, stamp, "invite", null, { person: email, role, groups: connect.map(({ key }) => key) })
  return requirePerson(tx, id)
}

export const renewLink = async (
  tx: Transaction,
  id: string,
  link: NewInvitation,
  stamp: Stamp,
  action = "renew_link"
) => {
  const { email } = await requirePerson(tx, id)
  if (email === firstAdmin.email) throw new Declined("no_address")
  await putInvitation(tx, id, link)
  await audit(tx, stamp, action, null, { person: email })
  return requirePerson(tx, id)
}

/** The person keeps the tokens that have one of `keptRoles` and no group. */
export const setRole = async (
  tx: Transaction,
  id: string,
  role: string,
  keptRoles: ReadonlyArray<string>,
  stamp: Stamp
) => {
  const person = await requirePerson(tx, id)
  if (person.role === role) return person
  await keepAnAdmin(tx, person)
  await tx.user.update({ where: { id }, data: { role, updatedAt: new Date(stamp.at) } })
  await audit(tx, stamp, "set_role", null, { person: person.email, from: person.role, to: role })
  await withdraw(tx, person, keptRoles, stamp)
  return requirePerson(tx, id)
}

/** Their sessions, password, link and memberships go with them. */
export const removePerson = async (tx: Transaction, id: string, stamp: Stamp) => {
  const person = await requirePerson(tx, id)
  await keepAnAdmin(tx, person)
  await tx.user.delete({ where: { id } })
  await audit(tx, stamp, "remove_person", null, { person: person.email, role: person.role })
  await withdraw(tx, person, [], stamp)
}
