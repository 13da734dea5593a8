/**
 * Every wake reads a loop's list again, and replays the items of a loop that has ended. If each of 100,000 items parked
 * the run, that would be paid 100,000 times. So such a run stays in memory for many times what a wake would cost it.
 */
import * as Effect from "effect/Effect"
import type { Round } from "../round/Round.ts"
import type { Scheduler } from "../Scheduler.ts"

/** With fewer items than this, a wake costs about what any other does. */
const fewItems = 200
const millisAnItem = 0.2

const countItems = (round: Round): number =>
  [...round.withItems()].flatMap(({ loops }) => [...loops.values()]).reduce((sum, loop) => sum + loop.recorded.total, 0)

/** Returns once the round should park. The time is real, since it stands for work. */
export const linger = (scheduler: Pick<Scheduler, "lendingPlace">, round: Round): Effect.Effect<void> => {
  const { mode } = round
  const items = mode.kind === "drive" && !round.isHalted ? countItems(round) : 0
  if (mode.kind !== "drive" || items < fewItems) return Effect.void
  const delay = Effect.callback<void>(
    (resume) => Effect.sync(mode.writer.hooks.later(() => resume(Effect.void), items * millisAnItem)),
    { blockedOn: round }
  )
  return scheduler.lendingPlace(round.address.lease.runNo, Effect.raceFirst(delay, round.halted.await))
}
