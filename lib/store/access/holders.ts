/** Reads the people and tokens that hold a role, with their groups. */
import type { Transaction } from "../database/Database.ts"
import type { Prisma } from "../generated/sqlite/client.ts"

export const withGroups = { groups: { orderBy: { key: "asc" } } } as const

export type UserRow = Prisma.UserGetPayload<{ include: typeof withGroups }>
export type TokenRow = Prisma.ApiTokenGetPayload<{ include: typeof withGroups }>

/** The person whose session this is, unless it has been ended. */
export const findSessionHolder = async (tx: Transaction, id: string): Promise<UserRow | undefined> =>
  (await tx.session.findUnique({ where: { id }, select: { user: { include: withGroups } } }))?.user

export const findUser = (tx: Transaction, id: string): Promise<UserRow | null> =>
  tx.user.findUnique({ where: { id }, include: withGroups })

export const findLiveToken = (tx: Transaction, where: { id: string } | { hash: string }): Promise<TokenRow | null> =>
  tx.apiToken.findUnique({ where: { ...where, revokedAt: null }, include: withGroups })

export const findEveryone = async (tx: Transaction) => ({
  users: await tx.user.findMany({ include: withGroups, orderBy: { email: "asc" } }),
  tokens: await tx.apiToken.findMany({ where: { revokedAt: null }, include: withGroups }),
  groups: await tx.group.findMany({ orderBy: { key: "asc" } })
})
