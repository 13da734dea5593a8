/** Signing in through an OpenID Connect provider, for people who were invited. */
import { isAPIError } from "better-auth/api"
import { betterAuth } from "better-auth/minimal"
import { genericOAuth, type GenericOAuthConfig } from "better-auth/plugins/generic-oauth"
import * as Effect from "effect/Effect"
import * as Redacted from "effect/Redacted"
import { acceptThroughProvider } from "../store/access/invitations.ts"
import { Database } from "../store/database/Database.ts"
import type { OidcSettings } from "./oidcSettings.ts"
import type { SharedOptions } from "./sessions.ts"

/** Where to send the browser, and the `Set-Cookie` lines to send with it. */
export interface Redirect {
  readonly location: string
  readonly cookies: ReadonlyArray<string>
}

const providerId = "oidc"
const failurePath = "/sign-in"
const failure = (error: string): Redirect => ({ location: `${failurePath}?error=${error}`, cookies: [] })
export const oidcFailed = failure("oidc_failed")

/** Signalbox never calls the provider again, so it keeps none of its tokens. */
const noTokens = { accessToken: null, refreshToken: null, idToken: null }

export const makeOidc = Effect.fnUntraced(function* (settings: OidcSettings, shared: SharedOptions) {
  const { client } = yield* Database
  const origin = shared.baseURL
  const provider: GenericOAuthConfig = {
    providerId,
    discoveryUrl: `${settings.issuer}/.well-known/openid-configuration`,
    clientId: settings.clientId,
    clientSecret: Redacted.value(settings.clientSecret),
    scopes: ["openid", "email"],
    // Another provider may give the same subject to someone else.
    accountSubject: ({ profile }) => (profile.sub ? `${settings.issuer} ${profile.sub}` : ""),
    requireIdTokenVerification: true,
    disableSignUp: true
  }
  // An instance of its own, because each one waits for discovery, and passwords must work while the provider is down.
  const build = () =>
    betterAuth({
      ...shared,
      onAPIError: { errorURL: failurePath },
      account: {
        // Anyone may begin a sign-in, so that must store nothing. A throttle would let anyone lock the rest out.
        storeStateStrategy: "cookie",
        updateAccountOnSignIn: false,
        // An admin vouches for the address here, and the provider must have verified it there.
        accountLinking: { requireLocalEmailVerified: false }
      },
      databaseHooks: {
        account: {
          create: {
            before: async (account) => ({ data: { ...account, ...noTokens } }),
            after: ({ userId }) => client.$transaction((tx) => acceptThroughProvider(tx, userId, Date.now()))
          }
        }
      },
      plugins: [genericOAuth({ config: [provider] })]
    })
  let built: ReturnType<typeof build> | undefined
  const auth = () => (built ??= build())

  const ownAddress = (next: string) => {
    const url = URL.canParse(next, origin) ? new URL(next, origin) : undefined
    return url?.href.startsWith(`${origin}/`) ? url.href : `${origin}/`
  }

  return {
    begin: (next: string, headers: Headers) =>
      Effect.promise(async (): Promise<Redirect> => {
        const body = { provider: providerId, callbackURL: ownAddress(next), errorCallbackURL: failurePath }
        try {
          const reply = await auth().api.signInSocial({ body, headers, returnHeaders: true })
          return { location: reply.response.url!, cookies: reply.headers.getSetCookie() }
        } catch (error) {
          if (isAPIError(error)) return oidcFailed
          throw error
        }
      }).pipe(Effect.timeoutOrElse({ duration: "15 seconds", orElse: () => Effect.succeed(oidcFailed) })),

    /** `search` is the query that the provider sent the browser back with. */
    finish: Effect.fnUntraced(function* (search: string, headers: Headers): Effect.fn.Return<Redirect> {
      const request = new Request(`${origin}/api/auth/callback/${providerId}${search}`, { headers })
      const reply = yield* Effect.promise(() => auth().handler(request))
      const location = reply.headers.get("location") ?? failurePath
      if (!location.startsWith(failurePath)) return { location, cookies: reply.headers.getSetCookie() }
      const error = new URL(location, origin).searchParams.get("error")
      if (error === "signup_disabled") return failure("not_invited")
      yield* Effect.logWarning(`A sign-in with OIDC failed: ${JSON.stringify(error?.slice(0, 200))}`)
      return oidcFailed
    })
  }
})
