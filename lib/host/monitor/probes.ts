/** What supervisors and scrapers ask of one process. They come by address, so these routes answer for any Host. */
import * as Effect from "effect/Effect"
import * as HttpEffect from "effect/http/HttpEffect"
import * as HttpServerRequest from "effect/http/HttpServerRequest"
import * as HttpServerResponse from "effect/http/HttpServerResponse"
import { problem } from "../../api/http/problem.ts"
import { isSame } from "../../auth/secrets.ts"
import { EngineStatus } from "../../engine/runtime/EngineStatus.ts"
import type { Database } from "../../store/database/Database.ts"
import { query } from "../../store/queries/query.ts"
import type { Metrics } from "./monitor.ts"
import { scrape } from "./scrape.ts"

const paths = { live: "/api/live", ready: "/api/ready", metrics: "/api/metrics" }

const pathOf = (request: Request) => new URL(request.url).pathname

const isRead = ({ method }: Request) => method === "GET" || method === "HEAD"

export const isProbe = (request: Request): boolean => isRead(request) && Object.values(paths).includes(pathOf(request))

const ok = HttpServerResponse.jsonUnsafe({ status: "ok" })
const unavailable = problem({ kind: "unavailable", code: "unavailable", message: "Runs cannot be served." })
const notFound = problem({ kind: "not_found", code: "not_found", message: "A worker serves only probes and metrics." })

const isHealthy = EngineStatus.useSync((engine) => engine.health().ok)

/** An idle engine writes nothing, and so would not know that its database has gone. */
const databaseAnswers = query((client) => client.setting.count()).pipe(
  Effect.timeout("2 seconds"),
  Effect.as(true),
  Effect.catchCause(() => Effect.succeed(false))
)

const serveMetrics = Effect.fnUntraced(function* ({ headers }: Request, metrics: Metrics | undefined) {
  if (!metrics) {
    const message = "Metrics are off. Set SIGNALBOX_METRICS_TOKEN to turn them on."
    return problem({ kind: "not_found", code: "metrics_off", message })
  }
  if (!isSame(/^Bearer +(\S+)$/i.exec(headers.get("authorization") ?? "")?.[1] ?? "", metrics.token)) {
    return problem({ kind: "unauthenticated", code: "unauthenticated", message: "Send the metrics token as a bearer." })
  }
  const contentType = "text/plain; version=0.0.4; charset=utf-8"
  return HttpServerResponse.text(yield* scrape(metrics.counters), { contentType })
})

const answer = Effect.fnUntraced(function* (request: Request, metrics: Metrics | undefined) {
  switch (isRead(request) && pathOf(request)) {
    case paths.live:
      return ok
    case paths.ready:
      return (yield* isHealthy) && (yield* databaseAnswers) ? ok : unavailable
    case paths.metrics:
      return yield* serveMetrics(request, metrics)
    // Only a worker's request gets this far.
    case "/api/health":
      return (yield* isHealthy) ? ok : unavailable
    default:
      return notFound
  }
})

export const makeProbes = Effect.fnUntraced(function* (metrics: Metrics | undefined) {
  const services = yield* Effect.context<EngineStatus | Database>()
  const app = HttpServerRequest.HttpServerRequest.use(({ source }) => answer(source as Request, metrics)).pipe(
    Effect.map(HttpServerResponse.setHeaders({ "cache-engine": "no-store", "x-content-type-options": "nosniff" }))
  )
  const handler = HttpEffect.toWebHandlerWith<EngineStatus | Database, Effect.Services<typeof app>>(services)(app)
  return (request: Request): Promise<Response> => handler(request)
})
