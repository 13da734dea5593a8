/** What sign-in keeps: its secret, the first admin, and the one-time link. */
import { randomUUID } from "node:crypto"
import { prismaAdapter } from "better-auth/adapters/prisma"
import { atomically, query } from "./query.ts"

const byPassword = { providerId: "credential" }
const linkId = "sign-in-link"

/** better-auth's way into the database. */
export const authAdapter = query(async (client) => prismaAdapter(client, { provider: "sqlite" }))

/** The value of a setting, which becomes `initial` if it has none. */
export const settle = (name: string, initial: string) =>
  query(async (client) => {
    const setting = await client.setting.upsert({ where: { name }, create: { name, value: initial }, update: {} })
    return setting.value
  })

export const hasPassword = (userId: string) =>
  query(async (client) => (await client.account.count({ where: { ...byPassword, userId } })) > 0)

export const anAdminHasPassword = query(
  async (client) => (await client.account.count({ where: { ...byPassword, user: { role: "admin" } } })) > 0
)

export const voidLink = query((client) => client.verification.deleteMany({ where: { id: linkId } }))

/** Keeps the hash of the one link, in place of any other. */
export const putLink = (hash: string, now: Date, expiresAt: Date) =>
  query((client) => {
    const link = { identifier: linkId, value: hash, expiresAt, createdAt: now, updatedAt: now }
    return client.verification.upsert({ where: { id: linkId }, create: { id: linkId, ...link }, update: link })
  })

/** Uses up the link. If it was good, gives the id of the first admin, who is made from `newcomer` if there is none. */
export const spendLink = (hash: string, now: Date, newcomer: { readonly name: string; readonly email: string }) =>
  atomically(async (client) => {
    const spent = await client.verification.deleteMany({ where: { id: linkId, value: hash, expiresAt: { gt: now } } })
    if (spent.count === 0) return undefined
    const admin =
      (await client.user.findFirst({ where: { role: "admin" }, orderBy: { createdAt: "asc" } })) ??
      (await client.user.create({
        data: { ...newcomer, id: randomUUID(), role: "admin", createdAt: now, updatedAt: now }
      }))
    return admin.id
  })

export interface FirstPassword {
  readonly userId: string
  /** The one session that outlives the change. */
  readonly sessionId: string
  readonly email: string
  readonly hash: string
}

/** Gives a person an email and a password, and voids the link. False if they have a password already. */
export const putFirstPassword = ({ userId, sessionId, email, hash }: FirstPassword, now: Date) =>
  atomically(async (client) => {
    if ((await client.account.count({ where: { ...byPassword, userId } })) > 0) return false
    const times = { createdAt: now, updatedAt: now }
    await client.user.update({ where: { id: userId }, data: { email, name: email, updatedAt: now } })
    await client.account.create({
      data: { ...byPassword, ...times, id: randomUUID(), accountId: userId, userId, password: hash }
    })
    await client.verification.deleteMany({ where: { id: linkId } })
    await client.session.deleteMany({ where: { userId, id: { not: sessionId } } })
    await client.audit.create({ data: { at: now.getTime(), actor: email, action: "set_password" } })
    return true
  })
