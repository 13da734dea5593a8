/** The changes that took access from someone, as the audit log has them, and how to make one again after a restore. */
import { createHash } from "node:crypto"
import * as Schema from "effect/Schema"
import { audit } from "../commands/audit.ts"
import type { Transaction } from "../database/Database.ts"
import { restoredSetting } from "../database/restore/hold.ts"
import { findSetting, putSetting } from "../queries/settings.ts"
import { fold } from "./names.ts"

const changeOf = <Action extends string, Fields extends Schema.Struct.Fields>(action: Action, fields: Fields) =>
  Schema.Struct({ action: Schema.Literal(action), at: Schema.Finite, actor: Schema.String, ...fields })

export const Withdrawal = Schema.Union([
  changeOf("remove_person", { person: Schema.String }),
  changeOf("set_role", { person: Schema.String, to: Schema.String }),
  changeOf("revoke_token", { token: Schema.String }),
  changeOf("remove_group", { group: Schema.String }),
  changeOf("change_members", { group: Schema.String, removed: Schema.NonEmptyArray(Schema.String) }),
  changeOf("renew_link", { person: Schema.String }),
  changeOf("change_password", {}),
  changeOf("accept_invitation", { through: Schema.optionalKey(Schema.String) })
])
export type Withdrawal = typeof Withdrawal.Type

const actions = Withdrawal.members.map(({ fields }) => fields.action.literal)
const decode = Schema.decodeUnknownOption(Withdrawal)

/** The audit log has no index by action. It is read after each change of access, so only its end can be news. */
const recentRows = 10_000

export const findRecentWithdrawals = async (tx: Transaction): Promise<Array<Withdrawal>> => {
  const last = await tx.audit.findFirst({ orderBy: { id: "desc" }, select: { id: true } })
  const where = { id: { gt: (last?.id ?? 0) - recentRows }, action: { in: actions } }
  return (await tx.audit.findMany({ where, orderBy: { id: "asc" } })).flatMap(({ action, at, actor, detail }) => {
    const found = decode({ ...(JSON.parse(detail ?? "{}") as object), action, at, actor })
    return found._tag === "Some" ? [found.value] : []
  })
}

/** A database has a row of `Setting` for each withdrawal that is in force in it. */
const prefix = "withdrawal/"

export const idOf = (withdrawal: Withdrawal): string =>
  createHash("sha256").update(JSON.stringify(withdrawal)).digest("hex")

/** A viewer and an approver can each do something that the other cannot. */
const rolesAbove: Readonly<Record<string, Array<string>>> = {
  operator: ["admin"],
  approver: ["admin", "operator", "viewer"],
  viewer: ["admin", "operator", "approver"]
}

/** It spares a person, token or password that is newer than the withdrawal. Gives whether anything was taken away. */
const takeAway = async (tx: Transaction, change: Withdrawal): Promise<boolean> => {
  const earlier = { lte: new Date(change.at) }
  const person = (email: string) => ({ email, createdAt: earlier })
  switch (change.action) {
    case "remove_person":
      await tx.invitation.deleteMany({ where: { issuer: change.person, user: { createdAt: earlier } } })
      return (await tx.user.deleteMany({ where: person(change.person) })).count > 0
    case "set_role": {
      const where = { ...person(change.person), role: { in: rolesAbove[change.to] ?? [] } }
      if ((await tx.user.updateMany({ where, data: { role: change.to } })).count === 0) return false
      await tx.invitation.deleteMany({ where: { issuer: change.person } })
      return true
    }
    case "revoke_token": {
      const where = { name: change.token, createdAt: { lte: change.at }, revokedAt: null }
      return (await tx.apiToken.updateMany({ where, data: { revokedAt: change.at } })).count > 0
    }
    case "remove_group":
      return (await tx.group.deleteMany({ where: { key: fold(change.group) } })).count > 0
    case "change_members": {
      const key = fold(change.group)
      const where = { email: { in: [...change.removed] }, groups: { some: { key } } }
      const disconnect = await tx.user.findMany({ where, select: { id: true } })
      if (disconnect.length > 0) await tx.group.update({ where: { key }, data: { people: { disconnect } } })
      return disconnect.length > 0
    }
    case "renew_link":
      return (await tx.invitation.deleteMany({ where: { user: person(change.person) } })).count > 0
    default: {
      const user = person(change.actor)
      const links = await tx.invitation.deleteMany({ where: { user } })
      if ("through" in change) return links.count > 0
      // The new password is lost. The account stays, so that a link can set one again.
      const where = { user, providerId: "credential", updatedAt: { lt: earlier.lte }, password: { not: null } }
      const passwords = await tx.account.updateMany({ where, data: { password: null } })
      if (passwords.count > 0) await tx.session.deleteMany({ where: { user } })
      return links.count + passwords.count > 0
    }
  }
}

/**
 * Makes again those of the `kept` withdrawals that a restore has lost, and gives the ones that changed anything. Any
 * from after the last restore were made in another copy of the database.
 */
export const withdrawAgain = async (
  tx: Transaction,
  recent: ReadonlyArray<Withdrawal>,
  kept: ReadonlyArray<Withdrawal>,
  now: number
): Promise<Array<Withdrawal>> => {
  const rows = await tx.setting.findMany({ where: { name: { startsWith: prefix } } })
  const inForce = new Set(rows.map(({ name }) => name.slice(prefix.length)))
  const noteIfNew = async (withdrawal: Withdrawal) => {
    const id = idOf(withdrawal)
    if (inForce.has(id)) return false
    inForce.add(id)
    await putSetting(tx, prefix + id, "")
    return true
  }
  for (const withdrawal of recent) await noteIfNew(withdrawal)

  const restoredAt = Number((await findSetting(tx, restoredSetting)) ?? -Infinity)
  const made: Array<Withdrawal> = []
  for (const lost of kept.filter(({ at }) => at <= restoredAt).toSorted((a, b) => a.at - b.at)) {
    if (!(await noteIfNew(lost)) || !(await takeAway(tx, lost))) continue
    await audit(tx, { at: now, actor: "restore" }, "withdraw_again", null, lost)
    made.push(lost)
  }
  return made
}
