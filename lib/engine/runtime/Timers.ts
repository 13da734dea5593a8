/** Completes timers as they fall due. They live on disk; all that is held here is the time of the next. */
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import { setTimeout } from "node:timers/promises"
import { backgroundLoop } from "../../background.ts"
import { fireTimers } from "../../store/commands/timers.ts"
import type { Writer } from "../../store/write/Writer.ts"
import type { Events } from "../cluster/Events.ts"

const batchSize = 500
/** How soon it looks again at a timer that is due, but whose run another process has locked. */
const lockedMillis = 20
/** A sleep does not notice the wall clock being set, or the machine being suspended, so it is kept short. */
export const LongestSleep = Context.Reference("signalbox/LongestSleep", { defaultValue: () => 60_000 })

export const keepFiringTimers = (writer: Writer, events: Events) => {
  let nextDueAt = -Infinity
  const armed = Latch.makeUnsafe(false)
  const arm = (dueAt: number) => {
    if (dueAt >= nextDueAt) return
    nextDueAt = dueAt
    armed.openUnsafe()
  }
  events.on("timerSet", arm)

  const fire = (now: number) => {
    nextDueAt = Infinity
    // If the store fails, it arms the timers again when it recovers.
    const next = writer.raw(fireTimers(now, batchSize)).then(
      ({ fired, nextDueAt: dueAt }) => (fired === 0 && dueAt <= now ? setTimeout(lockedMillis, dueAt) : dueAt),
      () => Infinity
    )
    return Effect.promise(() => next.then(arm))
  }
  const turn = Effect.flatMap(Clock.currentTimeMillis, (now) => {
    armed.closeUnsafe()
    if (nextDueAt <= now) return fire(now)
    if (nextDueAt === Infinity) return armed.await
    const sleep = LongestSleep.use((longest) => Effect.sleep(Math.min(nextDueAt - now, longest)))
    return Effect.raceFirst(sleep, armed.await)
  })
  return backgroundLoop("Firing timers", turn)
}
