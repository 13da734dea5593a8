/** The work that goes on in the background: one sender for each channel, and the pruning. */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type * as Latch from "effect/Latch"
import type { PrismaClient } from "../store/database/Database.ts"
import { firstSettledAfter, prune, upcoming } from "../store/outbox/sending.ts"
import { deliver, type Route } from "./deliver.ts"
import { stored } from "./stored.ts"

const hour = 3_600_000
const keepMillis = 14 * 24 * hour
const pruneBatch = 500

/** A sleep does not notice the machine being suspended, so the clock is read each minute. The database is not. */
const sleepUntil = Effect.fnUntraced(function* (time: number) {
  for (let now = yield* Clock.currentTimeMillis; now < time; now = yield* Clock.currentTimeMillis) {
    yield* Effect.sleep(Math.min(time - now, 60_000))
  }
})

/** Sends what is due, and then rests until the next is, or until `added` opens. */
export const keepSending = (route: Route, added: Latch.Latch, onChange: () => void): Effect.Effect<never> =>
  Effect.gen(function* () {
    added.closeUnsafe()
    const rows = yield* stored(() => upcoming(route.client, route.channel.name, route.channel.concurrency))
    if (!rows[0]) return yield* added.await
    const now = yield* Clock.currentTimeMillis
    const due = rows.filter(({ dueAt }) => dueAt! <= now)
    if (due.length === 0) return yield* Effect.raceFirst(sleepUntil(rows[0].dueAt!), added.await)
    yield* Effect.forEach(due, (row) => Effect.map(deliver(route, row), onChange), { concurrency: "unbounded" })
  }).pipe(Effect.forever)

/** Wakes when the oldest settled delivery has been kept long enough, and at most once an hour. */
export const keepPruning = (client: PrismaClient, onChange: () => void): Effect.Effect<never> =>
  Effect.gen(function* () {
    const now = yield* Clock.currentTimeMillis
    const cutoff = now - keepMillis
    const pruned = yield* stored(() => prune(client, cutoff, pruneBatch))
    if (pruned > 0) onChange()
    if (pruned === pruneBatch) return
    const oldest = yield* stored(() => firstSettledAfter(client, cutoff))
    const next = Math.max((oldest ?? now) + keepMillis, now + hour)
    yield* Effect.sleep(Math.max(0, next - (yield* Clock.currentTimeMillis)))
  }).pipe(Effect.forever)
