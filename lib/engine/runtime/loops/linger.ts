/**
 * Every wake reads a loop's list again, and replays the items of a loop that has ended. If each of 100,000 items parked
 * the run, that would be paid 100,000 times. So such a run stays in memory for many times what a wake would cost it.
 */
import * as Effect from "effect/Effect"
import { countsOf } from "../../../store/loops/model.ts"
import type { Round } from "../round/Round.ts"
import type { Scheduler } from "../Scheduler.ts"

/** With less than this, a wake costs about what any other does, or too few are left for their cost to matter. */
const least = { millis: 40, itemsLeft: 20 }

/** For each item of a list that a wake would read, and for each that it would replay. */
const millisAnItem = { listed: 0.2, replayed: 3 }

const lingerMillis = (round: Round): number => {
  let [millis, itemsLeft] = [0, 0]
  for (const { recorded, isAbandoned } of [...round.withItems()].flatMap(({ loops }) => [...loops.values()])) {
    const { total, done, failed } = countsOf(recorded)
    const left = total - done - failed
    millis += total * (left === 0 ? millisAnItem.replayed : millisAnItem.listed)
    if (!isAbandoned) itemsLeft += left
  }
  return millis < least.millis || itemsLeft < least.itemsLeft ? 0 : millis
}

/** Returns once the round should park. The time is real, since it stands for work. */
export const linger = (scheduler: Pick<Scheduler, "lendingPlace">, round: Round): Effect.Effect<void> => {
  const { mode } = round
  const millis = lingerMillis(round)
  if (mode.kind !== "drive" || round.isHalted || millis === 0) return Effect.void
  const delay = Effect.callback<void>(
    (resume) => Effect.sync(mode.writer.hooks.later(() => resume(Effect.void), millis)),
    { blockedOn: round }
  )
  return scheduler.lendingPlace(round.address.lease.runNo, Effect.raceFirst(delay, round.halted.await))
}
