/** Prunes in the background, for as long as the process runs. */
import * as Cause from "effect/Cause"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { Control } from "../engine/commands/Control.ts"

const day = 86_400_000

export const keepPruning = Effect.fnUntraced(function* (keepMillis: number, onPruned?: (runs: number) => void) {
  const control = yield* Control
  let plansAreDue = -Infinity
  let mayHaveFreedPlans = false

  const pass = Effect.gen(function* () {
    let pruned = 0
    yield* control.pruneRuns(keepMillis, (runs) => {
      pruned += runs
      mayHaveFreedPlans = true
      onPruned?.(runs)
    })
    if (pruned > 0) yield* Effect.logInfo(`Retention removed ${pruned} ${pruned === 1 ? "run" : "runs"}.`)
    const now = yield* Clock.currentTimeMillis
    if (!mayHaveFreedPlans || now < plansAreDue) return
    yield* control.prunePlans
    plansAreDue = now + day
    mayHaveFreedPlans = false
  })

  return yield* pass.pipe(
    Effect.catchDefect((defect) => Effect.logWarning("Retention stopped, and will try again", Cause.die(defect))),
    Effect.andThen(Effect.sleep("15 minutes")),
    Effect.forever
  )
})
