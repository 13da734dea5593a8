/** Keeps an irreversible step from beginning on a stale answer. */
import * as Effect from "effect/Effect"
import type { Round } from "../round/Round.ts"
import { changedAfterChildren, staleInFamily } from "./family.ts"
import { holdOnStaleAnswer, type StaleAnswer, staleAnswerReason } from "./staleAnswers.ts"

/** The family is searched once a drive, however many steps ask, and again only if more changed inputs come to light. */
const searches = new WeakMap<Round, { readonly changes: number; readonly found: Promise<ReadonlyArray<StaleAnswer>> }>()

/** Gives whether it has halted the round. `next` is the action that would begin, at or inside the node `nodeId`. */
export const holdIrreversibleStep = (round: Round, next: string, nodeId?: string): Effect.Effect<boolean> => {
  if (holdOnStaleAnswer(round, next, nodeId)) return Effect.succeed(true)
  // A rehearsal is halted too, and must not set off rehearsals of its own. A dry run is not one.
  if (round.isUnwinding || (round.isHalted && !round.isDryRun)) return Effect.succeed(false)
  const changes = changedAfterChildren(round).length
  if (searches.get(round.top)?.changes !== changes)
    searches.set(round.top, { changes, found: Effect.runPromiseWith(round.env.services)(staleInFamily(round)) })
  const { found } = searches.get(round.top)!
  return Effect.promise(() =>
    found.then(
      ([stale]) => {
        if (stale) round.halt(staleAnswerReason(stale, next))
        return stale !== undefined
      },
      // The store could not be read. The run is let go, and its next drive looks again.
      () => {
        round.halt()
        return true
      }
    )
  )
}
