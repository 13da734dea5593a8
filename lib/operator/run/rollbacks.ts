/** Rollbacks that were due and did not run, and who has dealt with them. */
import * as Effect from "effect/Effect"
import { findEnd } from "../../store/queries/journal.ts"
import { findResolution } from "../../store/queries/rollbacks.ts"
import type { RunRow } from "../../store/queries/runs.ts"
import { present } from "../present.ts"
import { readEnd } from "../values/stored.ts"

/** Gives nothing for a run that missed none. There are no `steps` if the run's record could not be read when it ended. */
export const findMissedRollbacks = Effect.fnUntraced(function* (run: RunRow, limit: number) {
  if (run.status !== "failed" && run.status !== "cancelled") return undefined
  const steps = readEnd((yield* findEnd(run.no, run.round, 0))?.data)?.missedRollbacks
  if (!steps && !run.owedRollbacks) return undefined
  const audited = run.owedRollbacks ? null : yield* findResolution(run.id)
  const resolved = audited && { actor: audited.actor, at: audited.at, note: audited.reason ?? "" }
  return present({ steps: steps?.slice(0, limit) ?? [], resolved })
})
