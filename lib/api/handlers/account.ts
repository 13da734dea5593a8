/** The routes that sign people in and out. */
import * as Effect from "effect/Effect"
import * as HttpApiBuilder from "effect/http-api/HttpApiBuilder"
import * as Cookies from "effect/http/Cookies"
import * as HttpServerResponse from "effect/http/HttpServerResponse"
import { Auth } from "../../auth/Auth.ts"
import { oidcFailed, type Redirect } from "../../auth/oidc.ts"
import type { Principal } from "../../auth/Principal.ts"
import { appPrefix, firstAdmin } from "../../store/access/names.ts"
import { Api, type Me } from "../definition/index.ts"
import { asCaller, Caller } from "../http/Caller.ts"
import { orProblem } from "../http/problem.ts"

const setting = (lines: ReadonlyArray<string>) => HttpServerResponse.empty({ cookies: Cookies.fromSetCookie(lines) })

const redirect = (location: string, lines: ReadonlyArray<string> = []) =>
  HttpServerResponse.redirect(location, { status: 303, cookies: Cookies.fromSetCookie(lines) })

const noProvider = Effect.succeed(oidcFailed)
const follow = ({ location, cookies }: Redirect) => redirect(location, cookies)

const describe = ({ name, role, groups, session }: Principal, hasPassword: boolean): Me => {
  const needsPassword = session?.email === firstAdmin.email
  return {
    name,
    ...(session && !needsPassword && { email: session.email }),
    role,
    groups,
    via: session ? "session" : name.startsWith(appPrefix) ? "app" : "token",
    needsPassword,
    hasPassword
  }
}

export const accountHandlers = HttpApiBuilder.group(Api, "account", (handlers) =>
  Effect.map(Auth, (auth) =>
    handlers.handleAll({
      me: () => asCaller((who) => Effect.map(auth.hasPassword(who), (has) => describe(who, has))),

      openLink: Effect.fnUntraced(function* ({ query }) {
        const { headers } = yield* Caller
        const cookies = yield* auth.openLink(query.token ?? "", headers)
        if (cookies !== undefined) return redirect("/", cookies)
        // Someone who opens their link a second time is still signed in.
        return redirect((yield* auth.identify(headers)) ? "/" : "/sign-in?error=link_invalid")
      }),

      signIn: ({ payload }) =>
        Caller.use(({ headers }) => orProblem(Effect.map(auth.signIn(payload, headers), setting))),

      setPassword: ({ payload }) => asCaller((who) => Effect.map(auth.setPassword(who, payload), setting)),

      changePassword: ({ payload }) => asCaller((who) => auth.changePassword(who, payload.current, payload.password)),

      options: () => Effect.succeed(auth.oidc ? { oidc: auth.oidc.name } : {}),

      invitation: ({ query }) => orProblem(auth.readInvitation(query.token)),

      acceptInvitation: ({ payload: { token, password } }) =>
        Caller.use(({ headers }) => orProblem(Effect.map(auth.acceptInvitation(token, password, headers), setting))),

      oidc: ({ query }) =>
        Caller.use(({ headers }) => Effect.map(auth.oidc?.begin(query.next ?? "/", headers) ?? noProvider, follow)),

      oidcCallback: ({ request }) =>
        Caller.use(({ headers }) =>
          Effect.map(auth.oidc?.finish(new URL(request.url, auth.origin).search, headers) ?? noProvider, follow)
        ),

      signOut: () => Caller.use(({ headers }) => Effect.map(auth.signOut(headers), setting))
    })
  )
)
