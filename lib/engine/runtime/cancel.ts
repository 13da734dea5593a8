/** Cancelling a run. */
import * as Effect from "effect/Effect"
import type { Stamp } from "../../store/commands/audit.ts"
import { cancel } from "../../store/commands/steer.ts"
import type { StoreUnavailable } from "../../store/write/Writer.ts"
import type { Core } from "./Core.ts"
import { CurrentRound } from "./round/Round.ts"

/** Most cancels are done well within this, and their callers then see the run as cancelled. */
const lingerMillis = 1_000

const linger = Effect.callback<void>((resume) => {
  const timer = setTimeout(() => resume(Effect.void), lingerMillis)
  return Effect.sync(() => clearTimeout(timer))
})

/** Gives why nothing was done, or nothing once the request is durable. */
export const cancelRun = Effect.fnUntraced(function* (core: Core, runId: string, stamp: Stamp) {
  const following = yield* core.followers.follow(runId)
  const outcome = yield* Effect.tryPromise({
    try: () => core.writer.command(cancel(runId, stamp)),
    catch: (error) => error as StoreUnavailable
  })
  if (typeof outcome === "string") return outcome
  following.seen = { no: outcome.runNo, epoch: 0 }
  void core.scheduler.claimNow(outcome.runNo)
  const ended: Effect.Effect<void> = Effect.suspend(() => {
    following.released.closeUnsafe()
    return following.exit === undefined ? Effect.andThen(following.released.await, ended) : Effect.void
  })
  // A step that cancels a run may be part of it, and would hold up the end that it waits for.
  if (core.scheduler.isOpen && !(yield* CurrentRound)) yield* Effect.raceFirst(ended, linger)
  return undefined
}, Effect.scoped)
