/** API tokens. Only the hash of a secret is kept. */
import { randomUUID } from "node:crypto"
import { audit, type Stamp } from "../commands/audit.ts"
import type { Transaction } from "../database/Database.ts"
import { Declined } from "./Declined.ts"
import { groupsNamed } from "./groups.ts"
import { withGroups as include } from "./holders.ts"

export const findTokens = (tx: Transaction) => tx.apiToken.findMany({ include, orderBy: { createdAt: "desc" } })

export interface NewToken {
  readonly name: string
  readonly role: string
  readonly hash: string
  readonly owner: string | undefined
  readonly groups: ReadonlyArray<string>
}

export const createToken = async (tx: Transaction, { groups, ...token }: NewToken, stamp: Stamp) => {
  const { name, role } = token
  if (await tx.apiToken.count({ where: { name } })) throw new Declined("name_taken", name)
  const connect = await groupsNamed(tx, groups)
  await audit(tx, stamp, "create_token", null, { token: name, role, groups: connect.map(({ key }) => key) })
  return tx.apiToken.create({ data: { ...token, id: randomUUID(), createdAt: stamp.at, groups: { connect } }, include })
}

export const revokeToken = async (tx: Transaction, id: string, stamp: Stamp) => {
  const token = await tx.apiToken.findUnique({ where: { id }, include })
  if (token === null) throw new Declined("token_not_found")
  if (token.revokedAt !== null) return token
  await audit(tx, stamp, "revoke_token", null, { token: token.name })
  return tx.apiToken.update({ where: { id }, data: { revokedAt: stamp.at }, include })
}

/** Revokes the tokens of `owner`, but for those with one of `keptRoles` and no group, which only an admin can give. */
export const revokeOwned = async (tx: Transaction, owner: string, keptRoles: ReadonlyArray<string>, stamp: Stamp) => {
  const OR = [{ role: { notIn: [...keptRoles] } }, { groups: { some: {} } }]
  const owned = await tx.apiToken.findMany({ where: { owner, revokedAt: null, OR } })
  for (const { id } of owned) await revokeToken(tx, id, stamp)
}
