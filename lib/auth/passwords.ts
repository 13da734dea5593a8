/** The three ways to get a password: as the first admin, by an invitation, and in place of an old one. */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { acceptInvitation, findInvitation } from "../store/access/invitations.ts"
import { firstAdmin, fold } from "../store/access/names.ts"
import { findPassword, replacePassword } from "../store/access/passwords.ts"
import { nameFirstAdmin } from "../store/access/setUp.ts"
import { inTurn, query } from "../store/queries/query.ts"
import { AuthRefusal, invalidEmail } from "./AuthRefusal.ts"
import type { Principal, Role } from "./Principal.ts"
import { hashOf } from "./secrets.ts"
import { isEmail, type makeSessions } from "./sessions.ts"
import type { makeThrottle } from "./throttle.ts"

export interface Credentials {
  readonly email: string
  readonly password: string
}

const refusals = {
  not_a_person: ["conflict", "A token has no password."],
  password_already_set: ["conflict", "You already have a way to sign in."],
  no_password: ["conflict", "You have no password to change. Ask an admin for a link to set one."],
  email_taken: ["conflict", "Someone else has this email address."],
  wrong_password: ["invalid", "The current password is wrong."],
  link_invalid: ["not_found", "This link has been used or has expired. Ask an admin for a new one."]
} as const

const refuse = (code: keyof typeof refusals) =>
  new AuthRefusal({ kind: refusals[code][0], code, message: refusals[code][1] })

interface Parts {
  readonly sessions: Effect.Success<ReturnType<typeof makeSessions>>
  readonly throttle: ReturnType<typeof makeThrottle>
  readonly length: { readonly min: number; readonly max: number }
  /** Runs after each change, since every one ends sessions. */
  readonly announce: Effect.Effect<void>
}

export const makePasswords = ({ sessions, throttle, length: { min, max }, announce }: Parts) => {
  const hashNew = (password: string) => {
    if (password.length >= min && password.length <= max) return sessions.hashPassword(password)
    const message = `A password needs ${min} to ${max} characters.`
    return Effect.fail(new AuthRefusal({ kind: "invalid", code: "invalid_password", message }))
  }

  const readInvitation = Effect.fnUntraced(function* (token: string) {
    const now = yield* Clock.currentTimeMillis
    const found = yield* query((tx) => findInvitation(tx, hashOf(token), now))
    if (found === null) return yield* refuse("link_invalid")
    return { email: found.user.email, role: found.user.role as Role, expiresAt: found.expiresAt }
  })

  return {
    readInvitation,

    hasPassword: ({ session }: Principal) =>
      query(async (tx) => session !== undefined && (await findPassword(tx, session.userId)) !== undefined),

    /** Gives the cookies of a new session. */
    acceptInvitation: Effect.fnUntraced(function* (token: string, password: string, headers: Headers) {
      yield* readInvitation(token)
      const hash = yield* hashNew(password)
      const now = yield* Clock.currentTimeMillis
      const user = yield* inTurn("access", (tx) => acceptInvitation(tx, hashOf(token), hash, now))
      if (user === undefined) return yield* refuse("link_invalid")
      yield* announce
      return [...(yield* sessions.open(user.id, headers)), yield* throttle.trust(user.email)]
    }),

    /** For the first admin alone: nobody else may choose their address. Gives the cookies to set. */
    setPassword: Effect.fnUntraced(function* ({ session }: Principal, { email: typed, password }: Credentials) {
      const email = fold(typed)
      if (session === undefined) return yield* refuse("not_a_person")
      if (!isEmail(email) || email === firstAdmin.email) return yield* invalidEmail()
      const change = { userId: session.userId, sessionId: session.id, hash: yield* hashNew(password) }
      const refusal = yield* nameFirstAdmin(change, email, new Date(yield* Clock.currentTimeMillis))
      if (refusal) return yield* refuse(refusal)
      yield* announce
      return [yield* throttle.trust(email)]
    }),

    changePassword: Effect.fnUntraced(function* ({ session, name }: Principal, current: string, password: string) {
      if (session === undefined) return yield* refuse("not_a_person")
      const { userId, id: sessionId } = session
      const was = yield* query((tx) => findPassword(tx, userId))
      if (was === undefined) return yield* refuse("no_password")
      yield* throttle.admitChange(userId)
      if (current.length > max || !(yield* sessions.verifyPassword(current, was)))
        return yield* refuse("wrong_password")
      const change = { userId, sessionId, hash: yield* hashNew(password) }
      const now = yield* Clock.currentTimeMillis
      if (!(yield* inTurn("access", (tx) => replacePassword(tx, change, was, name, now))))
        return yield* refuse("wrong_password")
      return yield* announce
    })
  }
}
