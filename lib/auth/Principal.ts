/** Who is asking. */

export const roles = ["viewer", "approver", "operator", "admin"] as const
export type Role = (typeof roles)[number]

/** A person or a token that has proved itself. */
export interface Principal {
  /** The name under which its commands are audited. */
  readonly name: string
  readonly role: Role
  /** Absent for a token. */
  readonly session?: { readonly id: string; readonly userId: string; readonly email: string }
}
