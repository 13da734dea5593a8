/** What each role may do. Every query and command begins by asking here. */
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import { type Principal, reread, type Role, roles } from "../../auth/Principal.ts"
import type { Transaction } from "../../store/database/Database.ts"

const granted = {
  "read runs": ["viewer", "operator", "admin"],
  "start runs": ["operator", "admin"],
  "steer runs": ["operator", "admin"],
  "read tasks": ["viewer", "approver", "operator", "admin"],
  "answer tasks": ["approver", "operator", "admin"],
  "answer unassigned tasks": ["operator", "admin"],
  "reassign tasks": ["operator", "admin"],
  "read the audit log": ["operator", "admin"],
  "manage notifications": ["operator", "admin"],
  "read load errors": ["operator", "admin"],
  "manage access": ["admin"]
} as const satisfies Record<string, ReadonlyArray<Role>>

export type Permission = keyof typeof granted

/** The principal may not do this. */
export class Forbidden extends Data.TaggedError("signalbox/Forbidden")<{
  readonly code: string
  readonly message: string
}> {
  readonly kind = "forbidden"
}

export const may = ({ role }: Pick<Principal, "role">, permission: Permission): boolean =>
  granted[permission].some((allowed) => allowed === role)

/** The roles that can do nothing that this one cannot. */
export const rolesWithin = (role: Role): Array<Role> =>
  roles.filter((lesser) =>
    Object.values<ReadonlyArray<Role>>(granted).every((allowed) => allowed.includes(role) || !allowed.includes(lesser))
  )

/** Why the principal may not do this, or undefined if it may. */
export const denial = (principal: Principal, permission: Permission): string | undefined =>
  may(principal, permission) ? undefined : `The ${principal.role} role cannot ${permission}.`

export const authorise = (principal: Principal, permission: Permission): Effect.Effect<void, Forbidden> => {
  const message = denial(principal, permission)
  return message === undefined ? Effect.void : Effect.fail(new Forbidden({ code: "forbidden", message }))
}

/** Asks again inside a change's own transaction, so that a removal which commits first wins. */
export const reauthorise = async (tx: Transaction, was: Principal, permission: Permission) => {
  const principal = await reread(tx, was)
  if (principal === undefined) return new Forbidden({ code: "forbidden", message: "Your access has ended." })
  const message = denial(principal, permission)
  return message === undefined ? principal : new Forbidden({ code: "forbidden", message })
}
