/** Tells a watcher which runs have changed. */
import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import * as Stream from "effect/Stream"
import type { Principal } from "../../auth/Principal.ts"
import { EngineStatus } from "../../engine/runtime/EngineStatus.ts"
import { Notifications } from "../../notify/Notifications.ts"
import { Database } from "../../store/database/Database.ts"
import { findRunIds } from "../../store/queries/runs.ts"
import { authorise, may } from "../access/permissions.ts"
import { followTasks } from "../tasks/watch.ts"

const maxNamed = 100
const gathering = "100 millis"

export const everything = { everything: true, runs: [] as ReadonlyArray<string> }

/**
 * Starts to watch at once, and until the scope closes. Changes gather while the reader is busy, in bounded memory.
 * Someone who may not read runs hears only of changes to the tasks that are open to them.
 */
export const watchRuns = Effect.fnUntraced(function* (principal: Principal) {
  yield* authorise(principal, "read tasks")
  const engine = yield* EngineStatus
  const database = yield* Database
  const changed = new Set<number>()
  const news = yield* Latch.make()
  let isAnything = false

  const note = (runNos: ReadonlySet<number>) => {
    for (const no of runNos) if (changed.size <= maxNamed) changed.add(no)
    isAnything ||= runNos.size === 0
    news.openUnsafe()
  }
  yield* Effect.acquireRelease(
    Effect.sync(() => engine.watch(note)),
    (stop) => Effect.sync(stop)
  )

  const touchesTasks = may(principal, "read runs") ? undefined : yield* followTasks(principal)

  const next = Effect.gen(function* () {
    yield* news.await
    yield* Effect.sleep(gathering)
    const named = isAnything || changed.size > maxNamed ? undefined : [...changed]
    changed.clear()
    isAnything = false
    news.closeUnsafe()
    if (touchesTasks) return (yield* touchesTasks(named)) ? [everything] : []
    return [named ? { everything: false, runs: yield* findRunIds(named) } : everything]
  })
  return Stream.flattenIterable(Stream.fromEffectRepeat(Effect.provideService(next, Database, database)))
})

/** Names no run, and tells an operator that deliveries have changed. */
export const watchDeliveries = Effect.fnUntraced(function* (principal: Principal) {
  const news = yield* Latch.make()
  if (may(principal, "manage notifications")) {
    const { watch } = yield* Notifications
    yield* Effect.acquireRelease(
      Effect.sync(() => watch(() => news.openUnsafe())),
      (stop) => Effect.sync(stop)
    )
  }
  const next = news.await.pipe(Effect.andThen(Effect.sleep(gathering)), Effect.andThen(news.close))
  return Stream.fromEffectRepeat(Effect.as(next, { everything: false, runs: [] }))
})
