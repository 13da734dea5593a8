/** The HTTP API and the guard on the console's pages, as functions of a web `Request`. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as HttpApiBuilder from "effect/http-api/HttpApiBuilder"
import * as HttpEffect from "effect/http/HttpEffect"
import * as HttpRouter from "effect/http/HttpRouter"
import * as HttpServer from "effect/http/HttpServer"
import * as HttpServerRequest from "effect/http/HttpServerRequest"
import * as HttpServerResponse from "effect/http/HttpServerResponse"
import * as Layer from "effect/Layer"
import type * as Scope from "effect/Scope"
import { Auth, makeAuth, type ShellToken } from "../auth/Auth.ts"
import { firstLink } from "../auth/links.ts"
import type { OidcSettings } from "../auth/oidcSettings.ts"
import type { Previews } from "../engine/analysis/Previews.ts"
import type { Questions } from "../engine/commands/Questions.ts"
import type { RunCommands } from "../engine/commands/RunCommands.ts"
import { EngineStatus } from "../engine/runtime/EngineStatus.ts"
import { Notifications } from "../notify/Notifications.ts"
import { makeNotifier, type Notifier } from "../notify/Notifier.ts"
import { BulkRunner, makeBulkRunner } from "../operator/bulk/BulkRunner.ts"
import { makeRunIndex, RunIndex } from "../operator/search/RunIndex.ts"
import type { Database } from "../store/database/Database.ts"
import { Api, passwordLength } from "./definition/index.ts"
import { accountHandlers } from "./handlers/account.ts"
import { operatorHandlers } from "./handlers/operator.ts"
import { oversightHandlers } from "./handlers/oversight.ts"
import { systemHandlers } from "./handlers/system.ts"
import { taskHandlers } from "./handlers/tasks.ts"
import { makeGate } from "./http/gate.ts"
import { explain } from "./http/problem.ts"

type ApiNeeds = Database | EngineStatus | Previews | Questions | RunCommands

/** How the server is reached, and by whom. */
export interface ServerOptions {
  /** The origins that we serve. Links use the first. */
  readonly origins: ReadonlyArray<string>
  /** A bearer token with the admin role. */
  readonly adminToken: string | undefined
  readonly shell?: ShellToken | undefined
  readonly oidc?: OidcSettings | undefined
  /** Whether an app supplies callers of its own. */
  readonly isEmbedded?: boolean | undefined
  /** Without one, every channel is off. */
  readonly notifier?: Notifier | undefined
}

/** What a host mounts. */
export interface Server {
  /** Answers everything under `/api/`. */
  readonly handler: (request: Request) => Promise<Response>
  /** Refuses a request for a page, or redirects it to sign in. Gives undefined to let it through. */
  readonly guardPage: (request: Request) => Promise<Response | undefined>
  /** Makes a one-time sign-in link. There is none once an admin can sign in. */
  readonly signInLink: Effect.Effect<string | undefined>
}

const routes = HttpApiBuilder.layer(Api).pipe(
  Layer.provide([systemHandlers, accountHandlers, taskHandlers, ...operatorHandlers, ...oversightHandlers]),
  Layer.provide(HttpServer.layerServices)
)

// Ids and step keys are longer than the router's default bound, and may hold a semicolon.
const routerConfig = { maxParamLength: 16_384, useSemicolonDelimiter: false, caseSensitive: true }

const withSafeHeaders = (response: HttpServerResponse.HttpServerResponse) =>
  HttpServerResponse.setHeaders(response, {
    "cache-control": response.headers["cache-control"] ?? "no-store",
    "x-content-type-options": "nosniff"
  })

/** Builds the server over a running engine. Its live streams and background work end when the scope closes. */
export const makeServer = Effect.fnUntraced(function* ({
  origins,
  adminToken,
  shell,
  oidc,
  isEmbedded,
  notifier
}: ServerOptions): Effect.fn.Return<Server, never, ApiNeeds | Scope.Scope> {
  const [origin] = origins
  if (origin === undefined) return yield* Effect.die(new Error("The server needs an origin to serve."))
  const { directory } = yield* EngineStatus
  const auth = yield* makeAuth({ origin, adminToken, shell, oidc, isEmbedded, directory, passwordLength })
  const services = (yield* Effect.context<ApiNeeds | Scope.Scope>()).pipe(
    Context.add(Auth, auth),
    Context.add(Notifications, yield* (notifier ?? (yield* makeNotifier(undefined))).service),
    Context.add(RunIndex, yield* makeRunIndex),
    Context.add(BulkRunner, yield* makeBulkRunner)
  )

  const gate = yield* Effect.provide(makeGate(origins), services)
  const router = yield* HttpRouter.toHttpEffect(routes).pipe(
    Effect.provideService(HttpRouter.RouterConfig, routerConfig),
    Effect.provide(services)
  )
  const app = HttpServerRequest.HttpServerRequest.use(({ source }) => gate.admit(source as Request, router)).pipe(
    Effect.catchCause(explain),
    Effect.map(withSafeHeaders)
  )

  return {
    handler: HttpEffect.toWebHandlerWith<
      ApiNeeds | Auth | Notifications | RunIndex | BulkRunner,
      Effect.Services<typeof app>
    >(services)(app),
    guardPage: (request) =>
      gate.guardPage(request).pipe(
        Effect.catchCause(explain),
        Effect.map((reply) => reply && HttpServerResponse.toWeb(withSafeHeaders(reply))),
        Effect.runPromiseWith(services)
      ),
    signInLink: Effect.provide(firstLink(origin), services)
  }
})
