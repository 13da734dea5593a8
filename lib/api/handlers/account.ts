/** The routes that sign people in and out. */
import * as Effect from "effect/Effect"
import * as HttpApiBuilder from "effect/http-api/HttpApiBuilder"
import * as Cookies from "effect/http/Cookies"
import * as HttpServerResponse from "effect/http/HttpServerResponse"
import { Auth } from "../../auth/Auth.ts"
import type { Principal } from "../../auth/Principal.ts"
import { Api, type Me } from "../definition/index.ts"
import { asCaller, Caller } from "../http/Caller.ts"
import { orProblem } from "../http/problem.ts"

const setting = (lines: ReadonlyArray<string>) => HttpServerResponse.empty({ cookies: Cookies.fromSetCookie(lines) })

const redirect = (location: string, lines: ReadonlyArray<string> = []) =>
  HttpServerResponse.redirect(location, { status: 303, cookies: Cookies.fromSetCookie(lines) })

const describe = ({ name, role, session }: Principal, needsPassword: boolean): Me => ({
  name,
  ...(session && !needsPassword && { email: session.email }),
  role,
  via: session ? "session" : "token",
  needsPassword
})

export const accountHandlers = HttpApiBuilder.group(Api, "account", (handlers) =>
  Effect.map(Auth, (auth) =>
    handlers.handleAll({
      me: () => asCaller((who) => Effect.map(auth.needsPassword(who), (needs) => describe(who, needs))),

      openLink: Effect.fnUntraced(function* ({ query }) {
        const { headers } = yield* Caller
        const cookies = yield* auth.openLink(query.token ?? "", headers)
        if (cookies !== undefined) return redirect("/", cookies)
        // Someone who opens their link a second time is still signed in.
        return redirect((yield* auth.identify(headers)) ? "/" : "/sign-in?error=link_invalid")
      }),

      signIn: ({ payload }) =>
        Caller.use(({ headers }) => orProblem(Effect.map(auth.signIn(payload, headers), setting))),

      setPassword: ({ payload }) => asCaller((who) => auth.setPassword(who, payload)),

      signOut: () => Caller.use(({ headers }) => Effect.map(auth.signOut(headers), setting))
    })
  )
)
