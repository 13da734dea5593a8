/** The routes that sign people in and out. */
import * as Effect from "effect/Effect"
import * as HttpApiBuilder from "effect/http-api/HttpApiBuilder"
import * as Cookies from "effect/http/Cookies"
import * as HttpServerResponse from "effect/http/HttpServerResponse"
import { Auth } from "../../auth/Auth.ts"
import { oidcFailed, type Redirect } from "../../auth/oidc.ts"
import type { Principal } from "../../auth/Principal.ts"
import { suppliedFor } from "../../auth/supplied.ts"
import { appPrefix, firstAdmin } from "../../store/access/names.ts"
import { Api, type Me } from "../definition/index.ts"
import { asCaller, Caller } from "../http/Caller.ts"
import { orProblem, Rejection } from "../http/problem.ts"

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

const consoleOnly = new Rejection({
  kind: "not_found",
  code: "route_not_found",
  message: `People sign in to Signalbox's own accounts at the address of "signalbox console".`
})

/** Where an app says who the caller is, nobody may try a password, spend a link or get a session. */
const atConsole = <A, R>(act: (headers: Headers) => Effect.Effect<A, never, R>) =>
  Caller.use(({ headers }) => (suppliedFor(headers) ? Effect.die(consoleOnly) : act(headers)))

export const accountHandlers = HttpApiBuilder.group(Api, "account", (handlers) =>
  Effect.map(Auth, (auth) =>
    handlers.handleAll({
      me: () => asCaller((who) => Effect.map(auth.hasPassword(who), (has) => describe(who, has))),

      openLink: ({ query }) =>
        atConsole(
          Effect.fnUntraced(function* (headers) {
            const cookies = yield* auth.openLink(query.token ?? "", headers)
            if (cookies !== undefined) return redirect("/", cookies)
            // Someone who opens their link a second time is still signed in.
            return redirect((yield* auth.identify(headers)) ? "/" : "/sign-in?error=link_invalid")
          })
        ),

      signIn: ({ payload }) => atConsole((headers) => orProblem(Effect.map(auth.signIn(payload, headers), setting))),

      setPassword: ({ payload }) => asCaller((who) => Effect.map(auth.setPassword(who, payload), setting)),

      changePassword: ({ payload }) => asCaller((who) => auth.changePassword(who, payload.current, payload.password)),

      options: () => atConsole(() => Effect.succeed(auth.oidc ? { oidc: auth.oidc.name } : {})),

      invitation: ({ query }) => atConsole(() => orProblem(auth.readInvitation(query.token))),

      acceptInvitation: ({ payload: { token, password } }) =>
        atConsole((headers) => orProblem(Effect.map(auth.acceptInvitation(token, password, headers), setting))),

      oidc: ({ query }) =>
        atConsole((headers) => Effect.map(auth.oidc?.begin(query.next ?? "/", headers) ?? noProvider, follow)),

      oidcCallback: ({ request }) =>
        atConsole((headers) =>
          Effect.map(auth.oidc?.finish(new URL(request.url, auth.origin).search, headers) ?? noProvider, follow)
        ),

      signOut: () => atConsole((headers) => Effect.map(auth.signOut(headers), setting))
    })
  )
)
