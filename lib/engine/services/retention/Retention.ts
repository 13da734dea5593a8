/** Deletes old runs in the background, and the plans that only they followed. */
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import { backgroundLoop } from "../../../background.ts"
import { prunePlans, pruneRuns, type RetentionParts } from "./prune.ts"

export const makeRetention = (parts: RetentionParts) => ({
  pruneRuns: pruneRuns.bind(undefined, parts),
  prunePlans: prunePlans(parts)
})

export class Retention extends Context.Service<Retention, ReturnType<typeof makeRetention>>()("signalbox/Retention") {}

const day = 86_400_000

/** Prunes now and every 15 minutes, until the scope closes. Plans cost more to check, so that is done once a day. */
export const keepPruning = Effect.fnUntraced(function* (keepMillis: number, onPruned?: (runs: number) => void) {
  const retention = yield* Retention
  let plansAreDue = -Infinity
  let mayHaveFreedPlans = false

  const pass = Effect.gen(function* () {
    let pruned = 0
    yield* retention.pruneRuns(keepMillis, (runs) => {
      pruned += runs
      mayHaveFreedPlans = true
      onPruned?.(runs)
    })
    if (pruned > 0) yield* Effect.logInfo(`Retention removed ${pruned} ${pruned === 1 ? "run" : "runs"}.`)
    const now = yield* Clock.currentTimeMillis
    if (!mayHaveFreedPlans || now < plansAreDue) return
    yield* retention.prunePlans
    plansAreDue = now + day
    mayHaveFreedPlans = false
  })

  yield* backgroundLoop("Pruning old runs", pass, Effect.sleep("15 minutes"))
})
