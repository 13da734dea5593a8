/** Completes timers as they fall due. They live on disk; all that is held here is the time of the next. */
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import { setTimeout } from "node:timers/promises"
import { fireTimers } from "../../store/commands/schedule.ts"
import type { Writer } from "../../store/write/Writer.ts"

const batchSize = 500
/** How soon it looks again at a timer that is due, but whose run another process has locked. */
const lockedMillis = 20
/** A sleep does not notice the wall clock being set, or the machine being suspended, so it is kept short. */
export const LongestSleep = Context.Reference("signalbox/LongestSleep", { defaultValue: () => 60_000 })

export class Timers {
  #nextDueAt = -Infinity
  readonly #armed = Latch.makeUnsafe(false)

  arm(dueAt: number): void {
    if (dueAt >= this.#nextDueAt) return
    this.#nextDueAt = dueAt
    this.#armed.openUnsafe()
  }

  run(writer: Writer): Effect.Effect<never> {
    const fire = (now: number) => {
      this.#nextDueAt = Infinity
      // If the store fails, it arms the timers again when it recovers.
      const next = writer.raw(fireTimers(now, batchSize)).then(
        ({ fired, nextDueAt }) => (fired === 0 && nextDueAt <= now ? setTimeout(lockedMillis, nextDueAt) : nextDueAt),
        () => Infinity
      )
      return Effect.map(
        Effect.promise(() => next),
        (dueAt) => this.arm(dueAt)
      )
    }
    return Effect.forever(
      Effect.flatMap(Clock.currentTimeMillis, (now) => {
        this.#armed.closeUnsafe()
        if (this.#nextDueAt <= now) return fire(now)
        if (this.#nextDueAt === Infinity) return this.#armed.await
        const sleep = LongestSleep.use((longest) => Effect.sleep(Math.min(this.#nextDueAt - now, longest)))
        return Effect.raceFirst(sleep, this.#armed.await)
      })
    )
  }
}
