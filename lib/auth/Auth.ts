/** Tells who a request is from, and lets people in and out. */
import { createHash, randomBytes, timingSafeEqual } from "node:crypto"
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as PubSub from "effect/PubSub"
import * as People from "../store/queries/people.ts"
import { AuthRefusal } from "./AuthRefusal.ts"
import type { Principal } from "./Principal.ts"
import { isEmail, makeSessions } from "./sessions.ts"
import { makeThrottle } from "./throttle.ts"

export interface AuthOptions {
  /** The origin that people use. Cookies are `Secure` if it is HTTPS. */
  readonly origin: string
  readonly adminToken: string | undefined
  readonly passwordLength: { readonly min: number; readonly max: number }
}

interface Credentials {
  readonly email: string
  readonly password: string
}

const linkLifetime = Duration.hours(1)
const firstAdmin = { name: "admin", email: "admin@signalbox.invalid" }
const tokenHolder: Principal = { name: "admin token", role: "admin" }

const sha256 = (text: string) => createHash("sha256").update(text).digest()
const now = Effect.map(Clock.currentTimeMillis, (millis) => new Date(millis))
const tidy = (email: string) => email.trim().toLowerCase()
const refuse = (kind: AuthRefusal["kind"], code: string, message: string) => new AuthRefusal({ kind, code, message })
const wrongCredentials = refuse("unauthenticated", "wrong_credentials", "The email or the password is wrong.")

/** Makes the service, and voids the link of the start before. */
export const makeAuth = Effect.fnUntraced(function* ({ origin, adminToken, passwordLength }: AuthOptions) {
  const sessions = yield* makeSessions(origin)
  const throttle = yield* makeThrottle
  const endings = yield* PubSub.sliding<void>(1)
  yield* People.voidLink

  const tokenPrincipal = (token: string) =>
    adminToken && timingSafeEqual(sha256(token), sha256(adminToken)) ? tokenHolder : undefined

  return {
    cookieName: sessions.cookieName,
    /** Gets a message whenever some session has ended. */
    endings,

    /** A bearer token is judged alone. Any other `Authorization`, such as a proxy's, leaves it to the cookie. */
    identify: (headers: Headers): Effect.Effect<Principal | undefined> => {
      const token = /^Bearer +(.*)$/i.exec(headers.get("authorization") ?? "")?.[1]
      return token === undefined ? sessions.find(headers) : Effect.sync(() => tokenPrincipal(token))
    },

    needsPassword: ({ session }: Principal) =>
      session === undefined ? Effect.succeed(false) : Effect.map(People.hasPassword(session.userId), (has) => !has),

    /** The token of a new one-time link, which voids any other. There is none once an admin has a password. */
    issueLink: Effect.gen(function* () {
      if (yield* People.anAdminHasPassword) return undefined
      const token = randomBytes(32).toString("base64url")
      const at = yield* now
      yield* People.putLink(sha256(token).toString("hex"), at, new Date(+at + Duration.toMillis(linkLifetime)))
      return token
    }),

    /** Gives the cookies of a new session, or undefined if the link is no good. */
    openLink: Effect.fnUntraced(function* (token: string, headers: Headers) {
      const userId = yield* People.spendLink(sha256(token).toString("hex"), yield* now, firstAdmin)
      return userId === undefined ? undefined : yield* sessions.open(userId, headers)
    }),

    signIn: Effect.fnUntraced(function* (credentials: Credentials, headers: Headers) {
      const email = tidy(credentials.email)
      if (!isEmail(email)) return yield* wrongCredentials
      yield* throttle.admit(email)
      const cookies = yield* sessions.openWithPassword({ email, password: credentials.password }, headers)
      if (cookies === undefined) return yield* wrongCredentials
      throttle.forgive(email)
      return cookies
    }),

    /** Gives a person their first password, and ends their other sessions. */
    setPassword: Effect.fnUntraced(function* ({ session }: Principal, { email: typed, password }: Credentials) {
      const { min, max } = passwordLength
      const email = tidy(typed)
      if (session === undefined) {
        return yield* refuse("conflict", "not_a_person", "A token has no password. Open the sign-in link first.")
      }
      if (!isEmail(email)) {
        return yield* refuse("invalid", "invalid_email", "Enter an email address such as name@example.com.")
      }
      if (password.length < min || password.length > max) {
        return yield* refuse("invalid", "invalid_password", `A password needs ${min} to ${max} characters.`)
      }
      const change = { userId: session.userId, sessionId: session.id, email }
      const hash = yield* sessions.hashPassword(password)
      if (!(yield* People.putFirstPassword({ ...change, hash }, yield* now))) {
        return yield* refuse("conflict", "password_already_set", "You have already set a password.")
      }
      return yield* Effect.asVoid(PubSub.publish(endings, undefined))
    }),

    signOut: (headers: Headers) => Effect.tap(sessions.close(headers), () => PubSub.publish(endings, undefined))
  }
})

export class Auth extends Context.Service<Auth, Effect.Success<ReturnType<typeof makeAuth>>>()("signalbox/Auth") {}
