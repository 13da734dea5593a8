/** Lets a parked or quarantined run go on. */
import * as Effect from "effect/Effect"
import { openRun, type Stamp } from "../../store/commands/audit.ts"
import { hasMoved } from "../../store/commands/state.ts"
import { resume } from "../../store/commands/steer.ts"
import { ownState, type Previewer, previewFamilyResume } from "../analysis/preview/family.ts"
import { previewResume, shownOf } from "../analysis/preview/previews.ts"
import type { CommandParts } from "./CommandParts.ts"
import { orRefuse, refusalFor } from "../values/refusals.ts"

/** Refuses a `state` whose part for the family no longer holds. Gives the run's own part, which the command checks. */
export const checkFamilyState = Effect.fnUntraced(function* (previewer: Previewer, runId: string, state?: string) {
  if (state === undefined || ownState(state) === state) return state
  if ((yield* previewFamilyResume(previewer, runId)).state !== state) return yield* refusalFor("run_moved")
  return ownState(state)
})

export const resumeRun = Effect.fnUntraced(function* (
  core: CommandParts,
  runId: string,
  stamp: () => Stamp,
  token?: string
) {
  const expected = token === undefined ? undefined : { token, shown: shownOf(yield* previewResume(core, runId)) }
  return yield* Effect.promise(() =>
    core.writer.command(async (tx, news) => {
      const run = expected && (await openRun(tx, runId))
      if (typeof run === "object" && (await hasMoved(tx, run, expected))) return "run_moved"
      return resume(runId, false, stamp())(tx, news)
    })
  )
}, orRefuse)
