/** The links with which people set a password. Only the hash of a link's token is kept. */
import { audit } from "../commands/audit.ts"
import type { Transaction } from "../database/Database.ts"
import { takeTurn } from "../queries/query.ts"
import { putPassword } from "./passwords.ts"

export interface NewInvitation {
  readonly hash: string
  readonly issuer: string | null
  readonly expiresAt: number
}

export const putInvitation = (tx: Transaction, userId: string, { hash, issuer, expiresAt }: NewInvitation) => {
  const link = { hash, issuer, expiresAt }
  return tx.invitation.upsert({ where: { userId }, create: { userId, ...link }, update: link })
}

export const findInvitation = (tx: Transaction, hash: string, now: number) =>
  tx.invitation.findUnique({ where: { hash, expiresAt: { gt: now } }, include: { user: true } })

/** Uses up the link. Gives its person, or undefined if it is no good. */
export const acceptInvitation = async (tx: Transaction, hash: string, passwordHash: string, at: number) => {
  const user = (await findInvitation(tx, hash, at))?.user
  if (user === undefined) return undefined
  await putPassword(tx, { userId: user.id, hash: passwordHash }, at)
  await audit(tx, { at, actor: user.email }, "accept_invitation", null)
  return user
}

/** Someone who has come in through the identity provider has no more need of their link. */
export const acceptThroughProvider = async (tx: Transaction, userId: string, at: number) => {
  await takeTurn(tx, "access")
  const { email } = await tx.user.findUniqueOrThrow({ where: { id: userId } })
  await tx.invitation.deleteMany({ where: { userId } })
  await audit(tx, { at, actor: email }, "accept_invitation", null, { through: "oidc" })
}
