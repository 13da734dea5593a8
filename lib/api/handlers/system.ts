/** The routes about the server itself. */
import * as Effect from "effect/Effect"
import * as HttpApiBuilder from "effect/http-api/HttpApiBuilder"
import * as Latch from "effect/Latch"
import { Auth } from "../../auth/Auth.ts"
import { EngineStatus } from "../../engine/runtime/EngineStatus.ts"
import { showReloads } from "../../operator/flows/reloads.ts"
import { Api } from "../definition/index.ts"
import { asCaller, Caller } from "../http/Caller.ts"
import { problem } from "../http/problem.ts"
import { streamEvents } from "./events.ts"
import { describeApi, referencePage } from "./reference.ts"

const health = Effect.gen(function* () {
  const state = (yield* EngineStatus).health()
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

export const systemHandlers = HttpApiBuilder.group(
  Api,
  "system",
  Effect.fnUntraced(function* (handlers) {
    const { cookieName } = yield* Auth
    const openapi = yield* Effect.cached(Effect.sync(() => describeApi(cookieName)))
    const reference = yield* Effect.cached(Effect.uninterruptible(referencePage))
    const closing = yield* Effect.acquireRelease(Latch.make(), (latch) => latch.open)
    return handlers.handleAll({
      health: () => health,
      openapi: () => openapi,
      reference: () => reference,
      dev: () => asCaller(showReloads),
      events: () => asCaller((who) => streamEvents(who, closing.await))
    })
  })
)
