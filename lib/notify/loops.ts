/** The work that goes on in the background: one sender for each channel, and the pruning. */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type * as Latch from "effect/Latch"
import { backgroundLoop } from "../background.ts"
import type { PrismaClient } from "../store/database/Database.ts"
import { isPostgres } from "../store/database/dialect.ts"
import { letGo, takeDue } from "../store/outbox/holds.ts"
import type { DeliveryRow } from "../store/outbox/model.ts"
import { firstSettledAfter, nextDue, prune } from "../store/outbox/sending.ts"
import { deliver, type Route } from "./deliver.ts"
import { stored } from "./stored.ts"

const hour = 3_600_000
const keepMillis = 14 * 24 * hour
const pruneBatch = 500
/** How soon a sender finds what another process has left or written, if nothing tells it. */
const pollMillis = 5_000

/** A sleep does not notice the machine being suspended, so the clock is read each minute. The database is not. */
const sleepUntil = Effect.fnUntraced(function* (time: number) {
  for (let now = yield* Clock.currentTimeMillis; now < time; now = yield* Clock.currentTimeMillis) {
    yield* Effect.sleep(Math.min(time - now, 60_000))
  }
})

/** A process that stops lets go of what it was sending, so that another need not wait. */
const send = (route: Route, row: DeliveryRow) =>
  Effect.onInterrupt(deliver(route, row), () => Effect.ignore(Effect.tryPromise(() => letGo(route.client, row))))

/** Sends what is due, and then rests until the next is, or until `added` opens. */
export const keepSending = (route: Route, added: Latch.Latch, onChange: () => void) =>
  backgroundLoop(
    `Sending notices by ${route.channel.name}`,
    Effect.gen(function* () {
      added.closeUnsafe()
      const { client, channel } = route
      const clock = yield* Clock.Clock
      let now = 0
      const due = yield* stored(() =>
        takeDue(client, channel.name, channel.concurrency, (now = clock.currentTimeMillisUnsafe()))
      )
      if (due.length > 0)
        return yield* Effect.forEach(due, (row) => Effect.map(send(route, row), onChange), { concurrency: "unbounded" })
      const next = (yield* stored(() => nextDue(client, channel.name, now))) ?? Infinity
      const until = isPostgres(client) ? Math.min(next, now + pollMillis) : next
      return yield* until === Infinity ? added.await : Effect.raceFirst(sleepUntil(until), added.await)
    })
  )

/** Wakes when the oldest settled delivery has been kept long enough, and at most once an hour. */
export const keepPruning = (client: PrismaClient, onChange: () => void) =>
  backgroundLoop(
    "Pruning old deliveries",
    Effect.gen(function* () {
      const now = yield* Clock.currentTimeMillis
      const cutoff = now - keepMillis
      const pruned = yield* stored(() => prune(client, cutoff, pruneBatch))
      if (pruned > 0) onChange()
      if (pruned === pruneBatch) return
      const oldest = yield* stored(() => firstSettledAfter(client, cutoff))
      const next = Math.max((oldest ?? now) + keepMillis, now + hour)
      yield* Effect.sleep(Math.max(0, next - (yield* Clock.currentTimeMillis)))
    })
  )
