/** Sessions and passwords, kept by better-auth. Its own routes are never mounted: only our calls reach it. */
import { createHash, randomBytes } from "node:crypto"
import { createAuthEndpoint, isAPIError } from "better-auth/api"
import { setSessionCookie } from "better-auth/cookies"
import { betterAuth } from "better-auth/minimal"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as z from "zod"
import { authAdapter, settle } from "../store/access/setUp.ts"

const lifetime = Duration.days(14)

const openSession = createAuthEndpoint.serverOnly(
  { method: "POST", body: z.object({ userId: z.string() }) },
  async (call) => {
    const { internalAdapter } = call.context
    const user = (await internalAdapter.findUserById(call.body.userId))!
    await setSessionCookie(call, { session: await internalAdapter.createSession(user.id), user })
  }
)

/** Whether sign-in would take this for an email address. */
export const isEmail = (text: string): boolean => text.length <= 254 && z.email().safeParse(text).success

const readSharedOptions = Effect.fnUntraced(function* (origin: string) {
  const secret = yield* settle("auth_secret", randomBytes(32).toString("base64url"))
  return {
    baseURL: origin,
    database: yield* authAdapter,
    secret,
    // Without this, better-auth prefers a BETTER_AUTH_SECRETS that is meant for the user's own app.
    secrets: [{ version: 1, value: secret }],
    telemetry: { enabled: false },
    logger: { level: "error" as const },
    // It counts by an address that a header can forge, or that a proxy gives to everyone.
    rateLimit: { enabled: false },
    session: { expiresIn: Duration.toSeconds(lifetime), disableSessionRefresh: true },
    advanced: {
      // Cookies ignore ports, so each database needs a name of its own.
      cookiePrefix: `signalbox-${createHash("sha256").update(secret).digest("hex").slice(0, 8)}`,
      ipAddress: { disableIpTracking: true }
    }
  }
})

/** What another instance of better-auth needs in order to open the same sessions. */
export type SharedOptions = Effect.Success<ReturnType<typeof readSharedOptions>>

/** Each call that changes a session gives the `Set-Cookie` lines of its reply. */
export const makeSessions = Effect.fnUntraced(function* (origin: string) {
  const shared = yield* readSharedOptions(origin)
  const auth = betterAuth({
    ...shared,
    emailAndPassword: { enabled: true, disableSignUp: true },
    plugins: [{ id: "signalbox", endpoints: { openSession } }]
  })
  const context = yield* Effect.promise(() => auth.$context)
  const cookiesOf = (reply: { headers: Headers }): ReadonlyArray<string> => reply.headers.getSetCookie()

  return {
    shared,
    cookieName: context.authCookies.sessionToken.name,
    hashPassword: (password: string) => Effect.promise(() => context.password.hash(password)),
    verifyPassword: (password: string, hash: string) =>
      Effect.promise(() => context.password.verify({ password, hash })),

    /** The id of the session whose cookie the request holds. */
    find: async (headers: Headers) => (await auth.api.getSession({ headers }))?.session.id,

    open: (userId: string, headers: Headers) =>
      Effect.promise(() => auth.api.openSession({ body: { userId }, headers, returnHeaders: true }).then(cookiesOf)),

    /** Gives undefined for a wrong email or password. */
    openWithPassword: (body: { email: string; password: string }, headers: Headers) =>
      Effect.promise(() =>
        auth.api.signInEmail({ body, headers, returnHeaders: true }).then(cookiesOf, (error: unknown) => {
          if (isAPIError(error) && error.statusCode < 500) return undefined
          throw error
        })
      ),

    close: (headers: Headers) =>
      Effect.promise(() => auth.api.signOut({ headers, returnHeaders: true }).then(cookiesOf))
  }
})
