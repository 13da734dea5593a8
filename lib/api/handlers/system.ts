/** The routes about the server itself. */
import * as Effect from "effect/Effect"
import * as HttpApiBuilder from "effect/http-api/HttpApiBuilder"
import * as OpenApi from "effect/http-api/OpenApi"
import * as HttpServerResponse from "effect/http/HttpServerResponse"
import * as Latch from "effect/Latch"
import { Auth } from "../../auth/Auth.ts"
import { Control } from "../../engine/Control.ts"
import { showReloads } from "../../operator/reloads.ts"
import { Api } from "../definition/index.ts"
import { asCaller, Caller } from "../http/Caller.ts"
import { problem } from "../http/problem.ts"
import { streamEvents } from "./events.ts"

const health = Effect.gen(function* () {
  const state = (yield* Control).health()
  if (state.ok) return { status: "ok" as const }
  // The database may be what is broken, and then everyone is a stranger.
  const { headers } = yield* Caller
  const known = yield* Effect.catchDefect((yield* Auth).identify(headers), () => Effect.undefined)
  return problem({
    kind: "unavailable",
    code: "unavailable",
    message: known ? state.message : "Runs cannot be served."
  })
})

const describeApi = (cookieName: string) => {
  const document = OpenApi.fromApi(Api)
  const securitySchemes = {
    bearer: { type: "http", scheme: "bearer" },
    session: { type: "apiKey", in: "cookie", name: cookieName }
  }
  const security = [{ bearer: [] }, { session: [] }]
  for (const operation of Object.values(document.paths).flatMap((path) =>
    [path.get, path.post, path.delete].flatMap((each) => each ?? [])
  )) {
    Object.assign(operation, { security: "x-open" in operation ? [] : security })
  }
  return HttpServerResponse.jsonUnsafe({
    ...document,
    security,
    components: { ...document.components, securitySchemes }
  })
}

export const systemHandlers = HttpApiBuilder.group(
  Api,
  "system",
  Effect.fnUntraced(function* (handlers) {
    const { cookieName } = yield* Auth
    const openapi = yield* Effect.cached(Effect.sync(() => describeApi(cookieName)))
    const closing = yield* Effect.acquireRelease(Latch.make(), (latch) => latch.open)
    return handlers.handleAll({
      health: () => health,
      openapi: () => openapi,
      dev: () => asCaller(showReloads),
      events: () => asCaller((who) => streamEvents(who, closing.await))
    })
  })
)
