/** Lets a parked or quarantined run go on. */
import * as Effect from "effect/Effect"
import { lockLiveRun } from "../../store/commands/audit.ts"
import { resume } from "../../store/commands/resume.ts"
import { hasMoved } from "../../store/commands/state.ts"
import { ownState, previewFamilyResume } from "../analysis/preview/family.ts"
import { previewResume, shownOf } from "../analysis/preview/previews.ts"
import type { Environment } from "../runtime/Environment.ts"
import { refusalFor, refusing } from "../values/refusals.ts"
import { type By, transact, type WriteParts } from "./transact.ts"

/**
 * A preview's `state` has a part for the run, and may have one for its family. The family's is checked here. This gives
 * what the transaction needs to check the run's.
 */
const expectedOf = Effect.fnUntraced(function* (env: Environment, runId: string, state: string) {
  const token = ownState(state)
  if (token !== state && (yield* previewFamilyResume(env, runId)).state !== state) {
    return yield* refusalFor("run_moved")
  }
  return { token, shown: shownOf(yield* previewResume(env, runId)) }
})

export const makeResume = (parts: WriteParts & Environment) =>
  Effect.fnUntraced(function* (runId: string, by: By, state?: string) {
    const expected = state === undefined ? undefined : yield* expectedOf(parts, runId, state)
    yield* transact(parts, by, (stamp) => async (tx, news) => {
      const run = expected && (await lockLiveRun(tx, runId))
      if (typeof run === "object" && (await hasMoved(tx, run, expected))) return "run_moved"
      return resume(runId, false, stamp)(tx, news)
    })
  }, refusing)
