/** Live updates as Server-Sent Events. */
import * as Effect from "effect/Effect"
import * as HttpServerResponse from "effect/http/HttpServerResponse"
import * as PubSub from "effect/PubSub"
import * as Stream from "effect/Stream"
import { Auth } from "../../auth/Auth.ts"
import type { Principal } from "../../auth/Principal.ts"
import { may } from "../../operator/access/permissions.ts"
import { everything, watchDeliveries, watchRuns } from "../../operator/monitoring/changes.ts"
import { watchReloads } from "../../operator/flows/reloads.ts"
import type { Change } from "../definition/index.ts"
import { Caller } from "../http/Caller.ts"

const heartbeat = "15 seconds"
const comment = ": alive\n\n"
const event = (change: Change) => `data: ${JSON.stringify(change)}\n\n`
const rightsOf = (principal: Principal | undefined) => JSON.stringify([principal?.role, principal?.groups])

/** The stream ends with the caller's session or token, with a change to their role or groups, or when `closing` completes. */
export const streamEvents = Effect.fnUntraced(function* (principal: Principal, closing: Effect.Effect<void>) {
  const auth = yield* Auth
  const { headers } = yield* Caller
  const access = Stream.fromSubscription(yield* PubSub.subscribe(auth.changes))
  const changes = Stream.merge(yield* watchRuns(principal), yield* watchDeliveries(principal)).pipe(
    Stream.merge(yield* watchReloads(principal))
  )
  const stillAllowed = Effect.map(auth.identify(headers), (now) => rightsOf(now) === rightsOf(principal))

  const readsRuns = may(principal, "read runs")
  const afterAccess = Stream.map(access, (change) => (change === "people" && readsRuns ? event(everything) : comment))
  // The first tick is at once, which also sends the headers on their way.
  const heartbeats = Stream.map(Stream.tick(heartbeat), () => comment)
  const frames = Stream.merge(Stream.merge(heartbeats, afterAccess), Stream.map(changes, event)).pipe(
    Stream.takeWhileEffect(() => stillAllowed),
    Stream.interruptWhen(closing),
    Stream.encodeText
  )
  return HttpServerResponse.stream(frames, {
    contentType: "text/event-stream",
    // These stop a proxy, and Next's own compression, from holding events back.
    headers: { "cache-control": "no-store, no-transform", "x-accel-buffering": "no" }
  })
})
