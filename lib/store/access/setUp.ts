/** What sign-in needs before there is anyone to sign in: its settings, and the link that makes the first admin. */
import { randomUUID } from "node:crypto"
import { prismaAdapter } from "better-auth/adapters/prisma"
import { audit } from "../commands/audit.ts"
import type { Transaction } from "../database/Database.ts"
import { atomically, query } from "../queries/query.ts"
import { firstAdmin } from "./names.ts"
import { type NewPassword, putPassword } from "./passwords.ts"

const linkId = "sign-in-link"

/** better-auth's way into the database. */
export const authAdapter = query(async (client) => prismaAdapter(client, { provider: "sqlite" }))

/** The value of a setting, which becomes `initial` if it has none. */
export const settle = (name: string, initial: string) =>
  query(async (client) => {
    const setting = await client.setting.upsert({ where: { name }, create: { name, value: initial }, update: {} })
    return setting.value
  })

/** Voids the link of the start before, and notes where this one serves, for links that are made from the shell. */
export const noteStart = (value: string) =>
  atomically(async (tx) => {
    await tx.verification.deleteMany({ where: { id: linkId } })
    await tx.setting.upsert({ where: { name: "origin" }, create: { name: "origin", value }, update: { value } })
  })

export const lastOrigin = query(async (tx) => (await tx.setting.findUnique({ where: { name: "origin" } }))?.value)

const anAdminCanSignIn = async (tx: Transaction) => (await tx.account.count({ where: { user: { role: "admin" } } })) > 0

/** Keeps the hash of the one link, in place of any other. False, and no link, once an admin can sign in. */
export const putLink = (hash: string, now: Date, expiresAt: Date) =>
  atomically(async (tx) => {
    if (await anAdminCanSignIn(tx)) return false
    const link = { identifier: linkId, value: hash, expiresAt, createdAt: now, updatedAt: now }
    await tx.verification.upsert({ where: { id: linkId }, create: { id: linkId, ...link }, update: link })
    return true
  })

/** Uses up the link. If it was good, gives the id of the first admin, whom it makes if need be. */
export const spendLink = (hash: string, now: Date) =>
  atomically(async (tx) => {
    const spent = await tx.verification.deleteMany({ where: { id: linkId, value: hash, expiresAt: { gt: now } } })
    if (spent.count === 0 || (await anAdminCanSignIn(tx))) return undefined
    const admin = await tx.user.upsert({
      where: { email: firstAdmin.email },
      create: { ...firstAdmin, id: randomUUID(), role: "admin", createdAt: now, updatedAt: now },
      update: { role: "admin" }
    })
    return admin.id
  })

/** Gives the first admin an email and a password, and voids the link. */
export const nameFirstAdmin = (password: NewPassword, email: string, now: Date) =>
  atomically(async (tx) => {
    const where = { id: password.userId, email: firstAdmin.email }
    if (!(await tx.user.count({ where }))) return "password_already_set"
    if (await tx.user.count({ where: { email } })) return "email_taken"
    await tx.user.update({ where, data: { email, name: email, updatedAt: now } })
    await putPassword(tx, password, +now)
    await tx.verification.deleteMany({ where: { id: linkId } })
    // What they began without a name is still theirs, and so not theirs to approve.
    await tx.run.updateMany({ where: { startedBy: firstAdmin.name }, data: { startedBy: email } })
    await tx.apiToken.updateMany({ where: { owner: firstAdmin.name }, data: { owner: email } })
    await tx.invitation.updateMany({ where: { issuer: firstAdmin.name }, data: { issuer: email } })
    await audit(tx, { at: +now, actor: email }, "set_password", null)
    return undefined
  })
