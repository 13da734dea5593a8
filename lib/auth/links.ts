/** Makes the links that let someone in without a password. */
import * as Clock from "effect/Clock"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { fold } from "../store/access/names.ts"
import { findPeople, renewLink } from "../store/access/people.ts"
import { putLink } from "../store/access/setUp.ts"
import { inTurn } from "../store/queries/query.ts"
import { AuthRefusal } from "./AuthRefusal.ts"
import { newSecret } from "./secrets.ts"

const shellLinkLifetime = Duration.hours(1)

/** A link to the page where a person sets their password, and what to store of it. */
export const newInvitation = (origin: string, issuer: string | undefined, now: number, lifetime = Duration.days(7)) => {
  const { secret, hash } = newSecret()
  const expiresAt = now + Duration.toMillis(lifetime)
  return { link: `${origin}/invite?token=${secret}`, hash, issuer: issuer ?? null, expiresAt }
}

/** The link that makes the first admin. There is none once an admin can sign in. */
export const firstLink = Effect.fnUntraced(function* (origin: string) {
  const { secret, hash } = newSecret()
  const now = yield* Clock.currentTimeMillis
  const isNeeded = yield* putLink(hash, new Date(now), new Date(now + Duration.toMillis(shellLinkLifetime)))
  return isNeeded ? `${origin}/api/auth/link?token=${secret}` : undefined
})

/** The way back in for an admin, for someone who can write the database. With one admin, `email` can be left out. */
export const adminLink = Effect.fnUntraced(function* (origin: string, email: string | undefined) {
  const first = yield* firstLink(origin)
  if (first !== undefined) return first
  const at = yield* Clock.currentTimeMillis
  const invitation = newInvitation(origin, undefined, at, shellLinkLifetime)
  const others = yield* inTurn("access", async (tx) => {
    const admins = (await findPeople(tx, "admin")).filter(({ accounts }) => accounts.length > 0)
    const meant = admins.filter((admin) => email === undefined || admin.email === fold(email))
    if (meant.length !== 1) return admins.map((admin) => admin.email)
    await renewLink(tx, meant[0]!.id, invitation, { at, actor: "server shell" }, "admin_link")
    return undefined
  })
  if (others === undefined) return invitation.link
  const message = `Give the email of one of the admins: ${others.join(", ")}.`
  return yield* new AuthRefusal({ kind: "invalid", code: "which_admin", message })
})
