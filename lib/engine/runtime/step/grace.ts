/** An irreversible attempt is not stopped halfway if that can be helped, because then nobody knows what it did. */
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import type { Round } from "../round/Round.ts"

/**
 * When interrupted, the attempt still has the grace period in which to finish. Once its body has returned, its outcome
 * is known, so it is waited for however long the store takes to record that.
 */
export const withGrace = <A>(round: Round, attempt: Effect.Effect<A>, hasReturned: () => boolean): Effect.Effect<A> =>
  Effect.uninterruptibleMask((restore) =>
    Effect.flatMap(Effect.forkDetach(attempt, { startImmediately: true }), (fiber) => {
      const patience = Effect.raceAllFirst([
        Fiber.await(fiber),
        Effect.sleep(round.env.gracePeriod),
        round.abandoned.await
      ])
      // Its body may not heed the interruption, and the run must not hang on that.
      const giveUp = Effect.suspend(() =>
        hasReturned() ? Effect.asVoid(Fiber.await(fiber)) : Effect.sync(() => fiber.interruptUnsafe())
      )
      return Effect.onInterrupt(restore(Fiber.join(fiber)), () => Effect.andThen(patience, giveUp))
    })
  )
