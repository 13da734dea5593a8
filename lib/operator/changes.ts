/** Tells a watcher which runs have changed. */
import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import * as Stream from "effect/Stream"
import type { Principal } from "../auth/Principal.ts"
import { Control } from "../engine/Control.ts"
import { Database } from "../store/database/Database.ts"
import { findRunIds } from "../store/queries/runs.ts"
import { authorise, denial } from "./access.ts"

const maxNamed = 100
const gathering = "100 millis"

/**
 * Starts to watch at once, and until the scope closes. Changes gather while the reader is busy, in bounded memory.
 * Someone who may not read runs learns only that something changed.
 */
export const watchRuns = Effect.fnUntraced(function* (principal: Principal) {
  yield* authorise(principal, "read tasks")
  const mayName = denial(principal, "read runs") === undefined
  const control = yield* Control
  const database = yield* Database
  const changed = new Set<number>()
  const news = yield* Latch.make()

  const note = (runNos: ReadonlySet<number>) => {
    for (const no of runNos) if (changed.size <= maxNamed) changed.add(no)
    if (changed.size > 0) news.openUnsafe()
  }
  yield* Effect.acquireRelease(
    Effect.sync(() => control.watch(note)),
    (stop) => Effect.sync(stop)
  )

  const next = Effect.gen(function* () {
    yield* news.await
    yield* Effect.sleep(gathering)
    const runNos = [...changed]
    changed.clear()
    news.closeUnsafe()
    const everything = !mayName || runNos.length > maxNamed
    return { everything, runs: everything ? [] : yield* findRunIds(runNos) }
  })
  return Stream.fromEffectRepeat(Effect.provideService(next, Database, database))
})
