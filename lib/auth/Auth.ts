/** Tells who a request is from, and lets people in and out. */
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import * as PubSub from "effect/PubSub"
import { fold } from "../store/access/names.ts"
import { noteStart, spendLink } from "../store/access/setUp.ts"
import { Database } from "../store/database/Database.ts"
import { followTopics } from "../store/queries/topics.ts"
import { AuthRefusal } from "./AuthRefusal.ts"
import { makeOidc } from "./oidc.ts"
import type { OidcSettings } from "./oidcSettings.ts"
import { type Credentials, makePasswords } from "./passwords.ts"
import { bySession, byToken, type Principal } from "./Principal.ts"
import { hashOf, isSame } from "./secrets.ts"
import { isEmail, makeSessions } from "./sessions.ts"
import { suppliedFor } from "./supplied.ts"
import { makeThrottle } from "./throttle.ts"
import { syncWithdrawals } from "./withdrawalFiles.ts"
import { backgroundLoop } from "../background.ts"

/** A bearer token with the operator role, for commands on the server's own machine, and the name to audit them by. */
export interface ShellToken {
  readonly token: string
  readonly name: string
}

export interface AuthOptions {
  /** The origin that people use. Cookies are `Secure` if it is HTTPS. */
  readonly origin: string
  readonly adminToken: string | undefined
  readonly shell?: ShellToken | undefined
  readonly oidc?: OidcSettings | undefined
  /** Whether an app supplies callers of its own. */
  readonly isEmbedded?: boolean | undefined
  /** Where the list of withdrawn access goes. Without it, none is kept. */
  readonly directory?: string | undefined
  readonly passwordLength: { readonly min: number; readonly max: number }
}

/** Either only sessions have ended, or people, groups or tokens have changed. */
type AccessChange = "sessions" | "people"

const tokenHolder: Principal = { name: "admin token", role: "admin", groups: [] }

const wrongCredentials = new AuthRefusal({
  kind: "unauthenticated",
  code: "wrong_credentials",
  message: "The email or the password is wrong."
})

/** Makes the service, which hears of other processes' changes until the scope closes. */
export const makeAuth = Effect.fnUntraced(function* ({
  origin,
  adminToken,
  shell,
  oidc,
  passwordLength,
  directory,
  isEmbedded = false
}: AuthOptions) {
  const database = yield* Database
  const { client } = database
  const sessions = yield* makeSessions(origin)
  const throttle = makeThrottle({
    secret: sessions.shared.secret,
    cookieName: `${sessions.cookieName}-known`,
    secure: origin.startsWith("https:")
  })
  const changes = yield* PubSub.sliding<AccessChange>(8)
  let changeCount = 0
  const peopleChanged = Latch.makeUnsafe(false)
  const tell = yield* followTopics(["sessions", "people"], (change) => {
    changeCount++
    PubSub.publishUnsafe(changes, change)
    if (change === "people") peopleChanged.openUnsafe()
  })

  const databaseId = hashOf(`withdrawn/${sessions.shared.secret}`).slice(0, 32)
  const sync = Effect.gen(function* () {
    peopleChanged.closeUnsafe()
    if (directory !== undefined && (yield* syncWithdrawals(directory, databaseId))) tell("people")
  }).pipe(Effect.provideService(Database, database))
  // The change itself is committed, and the next sync makes up for one that fails.
  const trySync = Effect.catchDefect(sync, (defect) => Effect.logWarning("Withdrawn access was not listed", defect))
  yield* sync
  yield* backgroundLoop("Listing withdrawn access", Effect.andThen(peopleChanged.await, sync))

  const announce = (change: AccessChange) =>
    Effect.andThen(
      Effect.sync(() => tell(change)),
      change === "people" ? trySync : Effect.void
    )
  yield* noteStart(origin, isEmbedded)

  return {
    ...makePasswords({ sessions, throttle, length: passwordLength, announce: announce("people") }),
    origin,
    cookieName: sessions.cookieName,
    oidc: oidc && { name: oidc.name, ...(yield* makeOidc(oidc, sessions.shared)) },
    /** Gets a message whenever someone's access may have changed. */
    changes,
    announce,
    /** How many messages there have been. */
    changeCount: () => changeCount,

    /** A bearer token is judged alone. Any other `Authorization`, such as a proxy's, leaves it to the cookie. */
    identify: (headers: Headers): Effect.Effect<Principal | undefined> =>
      Effect.promise(async () => {
        const token = /^Bearer +(.*)$/i.exec(headers.get("authorization") ?? "")?.[1]
        const supplied = suppliedFor(headers)
        if (token !== undefined) {
          if (shell && isSame(token, shell.token)) return { name: shell.name, role: "operator", groups: [] }
          if (adminToken && isSame(token, adminToken)) return tokenHolder
          // An app may have bearer tokens of its own.
          return (await byToken(client, { hash: hashOf(token) })) ?? supplied?.()
        }
        if (supplied) return supplied()
        const sessionId = await sessions.find(headers)
        return sessionId === undefined ? undefined : bySession(client, sessionId)
      }),

    /** Gives the cookies of a new session, or undefined if the link is no good. */
    openLink: Effect.fnUntraced(function* (token: string, headers: Headers) {
      const userId = yield* spendLink(hashOf(token), new Date(yield* Clock.currentTimeMillis))
      return userId === undefined ? undefined : yield* sessions.open(userId, headers)
    }),

    signIn: Effect.fnUntraced(function* (credentials: Credentials, headers: Headers) {
      const email = fold(credentials.email)
      if (!isEmail(email)) return yield* wrongCredentials
      yield* throttle.admit(email, headers)
      const cookies = yield* sessions.openWithPassword({ email, password: credentials.password }, headers)
      if (cookies === undefined) return yield* wrongCredentials
      return [...cookies, yield* throttle.trust(email)]
    }),

    signOut: (headers: Headers) => Effect.tap(sessions.close(headers), () => announce("sessions"))
  }
})

export class Auth extends Context.Service<Auth, Effect.Success<ReturnType<typeof makeAuth>>>()("signalbox/Auth") {}
