/** Who is asking. */
import { findLiveToken, findSessionHolder, findUser, type TokenRow, type UserRow } from "../store/access/holders.ts"
import { personName, tokenPrefix } from "../store/access/names.ts"
import type { Transaction } from "../store/database/Database.ts"

export const roles = ["viewer", "approver", "operator", "admin"] as const
export type Role = (typeof roles)[number]

/** A person or a token that has proved itself. */
export interface Principal {
  /** The name under which its commands are audited. */
  readonly name: string
  readonly role: Role
  readonly groups: ReadonlyArray<string>
  /** The name of the person who answers for it: themselves, or a token's owner. Some tokens have none. */
  readonly person?: string | undefined
  /** Absent for a token. */
  readonly session?: { readonly id: string; readonly userId: string; readonly email: string }
  readonly tokenId?: string
}

const rightsOf = ({ role, groups }: UserRow | TokenRow) => ({
  role: role as Role,
  groups: groups.map(({ name }) => name)
})

export const asPerson = (user: UserRow): Principal => ({
  ...rightsOf(user),
  name: personName(user),
  person: personName(user)
})

export const asToken = (token: TokenRow): Principal => ({
  ...rightsOf(token),
  name: tokenPrefix + token.name,
  person: token.owner ?? undefined,
  tokenId: token.id
})

export const bySession = async (tx: Transaction, id: string): Promise<Principal | undefined> => {
  const user = await findSessionHolder(tx, id)
  return user && { ...asPerson(user), session: { id, userId: user.id, email: user.email } }
}

export const byToken = async (tx: Transaction, key: { id: string } | { hash: string }) => {
  const token = await findLiveToken(tx, key)
  return token ? asToken(token) : undefined
}

/** The principal as this transaction sees it, or undefined if it has lost its access since it proved itself. */
export const reread = async (tx: Transaction, principal: Principal): Promise<Principal | undefined> => {
  if (principal.session) return bySession(tx, principal.session.id)
  return principal.tokenId === undefined ? principal : byToken(tx, { id: principal.tokenId })
}

/** Like `reread`, for work that outlasts the session in which it was asked for. */
export const rereadHolder = async (tx: Transaction, principal: Principal): Promise<Principal | undefined> => {
  if (principal.session === undefined) return reread(tx, principal)
  const user = await findUser(tx, principal.session.userId)
  return user ? asPerson(user) : undefined
}
