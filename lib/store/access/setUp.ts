/** What sign-in needs before there is anyone to sign in: its settings, and the link that makes the first admin. */
import { randomUUID } from "node:crypto"
import { prismaAdapter } from "better-auth/adapters/prisma"
import { audit } from "../commands/audit.ts"
import type { Transaction } from "../database/Database.ts"
import { isPostgres } from "../database/dialect.ts"
import { atomically, inTurn, query } from "../queries/query.ts"
import { findSetting, putSetting, settleSetting } from "../queries/settings.ts"
import { firstAdmin } from "./names.ts"
import { type NewPassword, putPassword } from "./passwords.ts"

const links = { identifier: "sign-in-link" }

/** better-auth's way into the database. */
export const authAdapter = query(async (client) =>
  prismaAdapter(client, { provider: isPostgres(client) ? "postgresql" : "sqlite" })
)

export const settle = (name: string, initial: string) => query((client) => settleSetting(client, name, initial))

/** On PostgreSQL, an earlier link may be the one that another process has just printed. */
const voidEarlierLinks = async (tx: Transaction) => {
  if (!isPostgres(tx)) await tx.verification.deleteMany({ where: links })
}

/** Notes where this start serves, for links that are made from the shell, and whether it is inside an app. */
export const noteStart = (origin: string, isEmbedded: boolean) =>
  atomically(async (tx) => {
    await voidEarlierLinks(tx)
    await putSetting(tx, "origin", origin)
    // On PostgreSQL, the app may be running beside this process.
    if (isEmbedded || !isPostgres(tx)) await putSetting(tx, "embedded", String(isEmbedded))
  })

/** Whether an app brings people of its own, of whom Signalbox has no list. */
export const hasAppPeople = async (tx: Transaction) => (await findSetting(tx, "embedded")) === "true"

export const lastOrigin = query((tx) => findSetting(tx, "origin"))

const anAdminCanSignIn = async (tx: Transaction) => (await tx.account.count({ where: { user: { role: "admin" } } })) > 0

/** Keeps the hash of a link. False, and no link, once an admin can sign in. */
export const putLink = (hash: string, now: Date, expiresAt: Date) =>
  inTurn("access", async (tx) => {
    if (await anAdminCanSignIn(tx)) return false
    await voidEarlierLinks(tx)
    await tx.verification.create({
      data: { ...links, id: randomUUID(), value: hash, expiresAt, createdAt: now, updatedAt: now }
    })
    return true
  })

/** If the link is good, uses up every link and gives the id of the first admin, whom it makes if need be. */
export const spendLink = (hash: string, now: Date) =>
  inTurn("access", async (tx) => {
    if (!(await tx.verification.count({ where: { ...links, value: hash, expiresAt: { gt: now } } }))) return undefined
    await tx.verification.deleteMany({ where: links })
    if (await anAdminCanSignIn(tx)) return undefined
    const admin = await tx.user.upsert({
      where: { email: firstAdmin.email },
      create: { ...firstAdmin, id: randomUUID(), role: "admin", createdAt: now, updatedAt: now },
      update: { role: "admin" }
    })
    return admin.id
  })

/** Gives the first admin an email and a password, and voids the link. */
export const nameFirstAdmin = (password: NewPassword, email: string, now: Date) =>
  inTurn("access", async (tx) => {
    const where = { id: password.userId, email: firstAdmin.email }
    if (!(await tx.user.count({ where }))) return "password_already_set"
    if (await tx.user.count({ where: { email } })) return "email_taken"
    await tx.user.update({ where, data: { email, name: email, updatedAt: now } })
    await putPassword(tx, password, +now)
    await tx.verification.deleteMany({ where: links })
    // What they began without a name is still theirs, and so not theirs to approve.
    await tx.run.updateMany({ where: { startedBy: firstAdmin.name }, data: { startedBy: email } })
    await tx.apiToken.updateMany({ where: { owner: firstAdmin.name }, data: { owner: email } })
    await tx.invitation.updateMany({ where: { issuer: firstAdmin.name }, data: { issuer: email } })
    await audit(tx, { at: +now, actor: email }, "set_password", null)
    return undefined
  })
