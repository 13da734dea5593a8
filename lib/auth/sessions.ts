/** Sessions and passwords, kept by better-auth. Its own routes are never mounted: only these calls reach it. */
import { createHash, randomBytes } from "node:crypto"
import { createAuthEndpoint, isAPIError } from "better-auth/api"
import { setSessionCookie } from "better-auth/cookies"
import { betterAuth } from "better-auth/minimal"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as z from "zod"
import { authAdapter, settle } from "../store/queries/people.ts"
import { type Principal, roles } from "./Principal.ts"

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

/** Each call that changes a session gives the `Set-Cookie` lines of its reply. */
export const makeSessions = Effect.fnUntraced(function* (origin: string) {
  const secret = yield* settle("auth_secret", randomBytes(32).toString("base64url"))
  const auth = betterAuth({
    baseURL: origin,
    database: yield* authAdapter,
    secret,
    // Without this, better-auth prefers a BETTER_AUTH_SECRETS that is meant for the user's own app.
    secrets: [{ version: 1, value: secret }],
    telemetry: { enabled: false },
    logger: { level: "error" },
    emailAndPassword: { enabled: true, disableSignUp: true },
    session: { expiresIn: Duration.toSeconds(lifetime), disableSessionRefresh: true },
    user: { additionalFields: { role: { type: "string", input: false } } },
    advanced: {
      // Cookies ignore ports, so each database needs a name of its own.
      cookiePrefix: `signalbox-${createHash("sha256").update(secret).digest("hex").slice(0, 8)}`,
      ipAddress: { disableIpTracking: true }
    },
    plugins: [{ id: "signalbox", endpoints: { openSession } }]
  })
  const context = yield* Effect.promise(() => auth.$context)
  const cookiesOf = (reply: { headers: Headers }): ReadonlyArray<string> => reply.headers.getSetCookie()

  return {
    cookieName: context.authCookies.sessionToken.name,
    hashPassword: (password: string) => Effect.promise(() => context.password.hash(password)),

    find: (headers: Headers) =>
      Effect.promise(async (): Promise<Principal | undefined> => {
        const found = await auth.api.getSession({ headers })
        const role = roles.find((known) => known === found?.user.role)
        if (found === null || role === undefined) return undefined
        const { id: userId, name, email } = found.user
        return { name, role, session: { id: found.session.id, userId, email } }
      }),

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
