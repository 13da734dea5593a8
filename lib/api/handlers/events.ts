/** Live updates as Server-Sent Events. */
import * as Effect from "effect/Effect"
import * as HttpServerResponse from "effect/http/HttpServerResponse"
import * as PubSub from "effect/PubSub"
import * as Stream from "effect/Stream"
import { Auth } from "../../auth/Auth.ts"
import type { Principal } from "../../auth/Principal.ts"
import { watchRuns } from "../../operator/changes.ts"
import type { Change } from "../definition/index.ts"
import { Caller } from "../http/Caller.ts"

const heartbeat = "15 seconds"
const comment = ": alive\n\n"
const event = (change: Change) => `data: ${JSON.stringify(change)}\n\n`

/** The stream ends with the caller's session, or when `closing` completes. */
export const streamEvents = Effect.fnUntraced(function* (principal: Principal, closing: Effect.Effect<void>) {
  const auth = yield* Auth
  const { headers } = yield* Caller
  const changes = yield* watchRuns(principal)
  const endings = Stream.fromSubscription(yield* PubSub.subscribe(auth.endings))
  const stillAllowed = Effect.map(auth.identify(headers), (now) => now?.role === principal.role)

  // The first tick is at once, which also sends the headers on their way.
  const comments = Stream.map(Stream.merge(Stream.tick(heartbeat), endings), () => comment)
  const frames = Stream.merge(comments, Stream.map(changes, event)).pipe(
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
