/** The hashes of passwords, kept where better-auth looks for them. */
import { randomUUID } from "node:crypto"
import { audit } from "../commands/audit.ts"
import type { Transaction } from "../database/Database.ts"

const accountOf = (userId: string) => ({ providerId: "credential", accountId: userId })

export const findPassword = async (tx: Transaction, userId: string): Promise<string | undefined> =>
  (await tx.account.findUnique({ where: { providerId_accountId: accountOf(userId) } }))?.password ?? undefined

export interface NewPassword {
  readonly userId: string
  readonly hash: string
  /** The one session that outlives the change. */
  readonly sessionId?: string
}

/** Also voids the person's link, and ends their other sessions. */
export const putPassword = async (tx: Transaction, { userId, hash, sessionId }: NewPassword, at: number) => {
  const update = { password: hash, updatedAt: new Date(at) }
  await tx.account.upsert({
    where: { providerId_accountId: accountOf(userId) },
    create: { ...accountOf(userId), ...update, id: randomUUID(), userId, createdAt: new Date(at) },
    update
  })
  await tx.invitation.deleteMany({ where: { userId } })
  await tx.session.deleteMany({ where: { userId, id: { not: sessionId } } })
}

/** False if the password is no longer the one whose hash is `was`. */
export const replacePassword = async (tx: Transaction, change: NewPassword, was: string, actor: string, at: number) => {
  if ((await findPassword(tx, change.userId)) !== was) return false
  await putPassword(tx, change, at)
  await audit(tx, { at, actor }, "change_password", null)
  return true
}
