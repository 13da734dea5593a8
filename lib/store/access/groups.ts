/** Groups and their members. */
import { randomUUID } from "node:crypto"
import { audit, type Stamp } from "../commands/audit.ts"
import type { Transaction } from "../database/Database.ts"
import { Declined } from "./Declined.ts"
import { fold } from "./names.ts"

const include = {
  people: { select: { email: true }, orderBy: { email: "asc" } },
  tokens: { select: { name: true }, where: { revokedAt: null }, orderBy: { name: "asc" } }
} as const

export const findGroups = (tx: Transaction) => tx.group.findMany({ include, orderBy: { key: "asc" } })

export type GroupRow = Awaited<ReturnType<typeof findGroups>>[number]

const distinct = (names: ReadonlyArray<string>) => [...new Set(names.map(fold))]

export const groupsNamed = async (tx: Transaction, names: ReadonlyArray<string>) => {
  const wanted = distinct(names).map((key) => ({ key }))
  for (const where of wanted) if (!(await tx.group.count({ where }))) throw new Declined("unknown_group", where.key)
  return wanted
}

const peopleNamed = async (tx: Transaction, emails: ReadonlyArray<string>) => {
  const wanted = distinct(emails).map((email) => ({ email }))
  for (const where of wanted) if (!(await tx.user.count({ where }))) throw new Declined("unknown_person", where.email)
  return wanted
}

const requireGroup = async (tx: Transaction, id: string): Promise<GroupRow> => {
  const group = await tx.group.findUnique({ where: { id }, include })
  if (group === null) throw new Declined("group_not_found")
  return group
}

export const createGroup = async (tx: Transaction, name: string, members: ReadonlyArray<string>, stamp: Stamp) => {
  const key = fold(name)
  if (await tx.group.count({ where: { key } })) throw new Declined("name_taken", name)
  const people = { connect: await peopleNamed(tx, members) }
  await audit(tx, stamp, "create_group", null, { group: name, members: distinct(members) })
  return tx.group.create({ data: { id: randomUUID(), name, key, people }, include })
}

export interface MemberChange {
  readonly add?: ReadonlyArray<string> | undefined
  readonly remove?: ReadonlyArray<string> | undefined
}

export const changeMembers = async (
  tx: Transaction,
  id: string,
  { add = [], remove = [] }: MemberChange,
  stamp: Stamp
) => {
  const { name } = await requireGroup(tx, id)
  await tx.group.update({ where: { id }, data: { people: { connect: await peopleNamed(tx, add) } } })
  await tx.group.update({ where: { id }, data: { people: { disconnect: await peopleNamed(tx, remove) } } })
  await audit(tx, stamp, "change_members", null, { group: name, added: distinct(add), removed: distinct(remove) })
  return requireGroup(tx, id)
}

export const removeGroup = async (tx: Transaction, id: string, stamp: Stamp) => {
  const { name, people } = await requireGroup(tx, id)
  await tx.group.delete({ where: { id } })
  await audit(tx, stamp, "remove_group", null, { group: name, members: people.map(({ email }) => email) })
}
