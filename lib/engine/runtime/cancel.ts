/** Cancelling a run. */
import * as Effect from "effect/Effect"
import type { Stamp } from "../../store/commands/audit.ts"
import { cancel } from "../../store/commands/cancel.ts"
import type { StoreUnavailable, Writer } from "../../store/write/Writer.ts"
import type { ActiveRuns } from "./ActiveRuns.ts"
import type { Followers } from "./following/Followers.ts"
import { CurrentRound } from "./round/Round.ts"
import type { Scheduler } from "./Scheduler.ts"

export interface CancelParts {
  readonly writer: Writer
  readonly followers: Followers
  readonly scheduler: Pick<Scheduler, "claimNow">
  readonly activeRuns: Pick<ActiveRuns, "isOpen">
}

/** Most cancels are done well within this, and their callers then see the run as cancelled. */
const lingerMillis = 1_000

const linger = Effect.callback<void>((resume) => {
  const timer = setTimeout(() => resume(Effect.void), lingerMillis)
  return Effect.sync(() => clearTimeout(timer))
})

/** Gives why nothing was done, or nothing once the request is durable. */
export const cancelRun = Effect.fnUntraced(function* (
  { writer, followers, scheduler, activeRuns }: CancelParts,
  runId: string,
  stamp: Stamp
) {
  const following = yield* followers.follow(runId)
  const outcome = yield* Effect.tryPromise({
    try: () => writer.command(cancel(runId, stamp)),
    catch: (error) => error as StoreUnavailable
  })
  if (typeof outcome === "string") return outcome
  following.seen = { no: outcome.runNo, epoch: 0 }
  void scheduler.claimNow(outcome.runNo)
  const ended: Effect.Effect<void> = Effect.suspend(() => {
    following.released.closeUnsafe()
    return following.exit === undefined ? Effect.andThen(following.released.await, ended) : Effect.void
  })
  // A step that cancels a run may be part of it, and would hold up the end that it waits for.
  if (activeRuns.isOpen && !(yield* CurrentRound)) yield* Effect.raceFirst(ended, linger)
  return undefined
}, Effect.scoped)
