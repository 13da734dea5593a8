/** Asking for a run and its descendants to be cancelled. */
import type { Transaction } from "../database/Database.ts"
import { requestCancel } from "../write/cancel.ts"
import type { News } from "../write/changes.ts"
import { audit, lockLiveRun, type Stamp } from "./audit.ts"

export const cancel = (id: string, stamp: Stamp) => async (tx: Transaction, news: News) => {
  const run = await lockLiveRun(tx, id)
  if (typeof run === "string") return run
  const isUndoing = run.undoAfter !== null
  // If the engine cannot drive the undos at all, a cancel is the only way out. The run then owes them to a person.
  const where = { runNo: run.no, cause: { in: ["evidence_corrupt", "crash_loop"] } }
  if (isUndoing && !(await tx.quarantine.count({ where }))) return "run_undoing"
  await requestCancel(tx, [run.no], isUndoing ? "alone" : "every", stamp.at, news)
  await audit(tx, stamp, "cancel", id)
  return { runNo: run.no }
}
