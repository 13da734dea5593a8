/** What each role may do. Every query and command begins by asking here. */
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import type { Principal, Role } from "../auth/Principal.ts"

const granted = {
  "read runs": ["viewer", "operator", "admin"],
  "start runs": ["operator", "admin"],
  "steer runs": ["operator", "admin"],
  "read tasks": ["viewer", "approver", "operator", "admin"],
  "answer tasks": ["approver", "operator", "admin"]
} as const satisfies Record<string, ReadonlyArray<Role>>

export type Permission = keyof typeof granted

/** The principal's role does not allow this. */
export class Forbidden extends Data.TaggedError("signalbox/Forbidden")<{ readonly message: string }> {
  readonly kind = "forbidden"
  readonly code = "forbidden"
}

/** Why the principal may not do this, or undefined if it may. */
export const denial = ({ role }: Principal, permission: Permission): string | undefined =>
  granted[permission].some((allowed) => allowed === role) ? undefined : `The ${role} role cannot ${permission}.`

export const authorise = (principal: Principal, permission: Permission): Effect.Effect<void, Forbidden> => {
  const message = denial(principal, permission)
  return message === undefined ? Effect.void : Effect.fail(new Forbidden({ message }))
}
