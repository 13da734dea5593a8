/** What every request passes before it reaches a route or a page. A route is guarded unless it is named here. */
import * as Effect from "effect/Effect"
import * as HttpServerRequest from "effect/http/HttpServerRequest"
import * as HttpServerResponse from "effect/http/HttpServerResponse"
import { Auth } from "../../auth/Auth.ts"
import { suppliedFor } from "../../auth/supplied.ts"
import { referencePath } from "../definition/index.ts"
import { bodyLimit, readJsonText, strangersBodyLimit } from "./body.ts"
import { Caller, stranger } from "./Caller.ts"
import { changesState, makeOriginChecks } from "./origins.ts"

/** A load balancer probes by address, and the reply tells nothing, so health alone is served for any Host. */
const probes = new Set(["GET /api/health", "HEAD /api/health"])
const openRoutes = new Set([
  ...probes,
  "GET /api/auth/link",
  "POST /api/auth/sign-in",
  "GET /api/auth/options",
  "GET /api/auth/invitation",
  "POST /api/auth/invitation",
  "GET /api/auth/oidc",
  "GET /api/auth/callback/oidc"
])
const openPages = new Set(["/sign-in", "/invite", "/favicon.ico", "/icon.svg", "/robots.txt"])

/** The request as the routes see it: with a body that has been read and found to be exact JSON. */
const withBody = (request: Request, body: string) =>
  new Request(request.url, { method: request.method, headers: { "content-type": "application/json" }, body })

/** The one page among the routes. An app's own people have no sign-in of ours to be sent to. */
const isPageVisit = (route: string, { headers }: Request) =>
  route === `GET ${referencePath}` && headers.get("accept")?.includes("text/html") && !suppliedFor(headers)

/** The guard gives undefined to let the page through. */
export const makePageGuard = (
  origins: ReadonlyArray<string>,
  isSignedIn: (request: Request) => Effect.Effect<boolean>
) => {
  const { checkHost, checkOrigin } = makeOriginChecks(origins)
  return Effect.fnUntraced(function* (request: Request) {
    const origin = yield* checkHost(request)
    yield* checkOrigin(request)
    const { pathname, search } = new URL(request.url)
    if (openPages.has(pathname) || pathname.startsWith("/_next/static/")) return undefined
    if (yield* isSignedIn(request)) return undefined
    // Two slashes would make `next` an address on another host.
    const next = pathname.replace(/^\/+/, "/") + search
    return HttpServerResponse.redirect(`${origin}/sign-in?${new URLSearchParams({ next }).toString()}`, { status: 303 })
  })
}

export const makeGate = Effect.fnUntraced(function* (origins: ReadonlyArray<string>) {
  const auth = yield* Auth
  const { checkHost, checkOrigin } = makeOriginChecks(origins)
  const guardPage = makePageGuard(origins, (request) => Effect.map(auth.identify(request.headers), Boolean))

  const admit = Effect.fnUntraced(function* <A, E, R>(request: Request, routes: Effect.Effect<A, E, R>) {
    const route = `${request.method} ${new URL(request.url).pathname}`
    if (!probes.has(route)) yield* Effect.andThen(checkHost(request), checkOrigin(request))
    const toSignIn = isPageVisit(route, request) && (yield* guardPage(request))
    if (toSignIn) return toSignIn

    const open = openRoutes.has(route)
    const identify = open
      ? Effect.undefined
      : Effect.flatMap(auth.identify(request.headers), (who) => (who ? Effect.succeed(who) : Effect.fail(stranger)))
    let principal = yield* identify
    let checked = request
    if (changesState(request)) {
      checked = withBody(request, yield* readJsonText(request, open ? strangersBodyLimit : bodyLimit))
      // A body takes as long as its sender likes, and their access may have ended meanwhile.
      principal = yield* identify
    }
    return yield* routes.pipe(
      Effect.provideService(Caller, { principal, headers: request.headers }),
      Effect.provideService(HttpServerRequest.HttpServerRequest, HttpServerRequest.fromWeb(checked))
    )
  })

  return { admit, guardPage }
})
