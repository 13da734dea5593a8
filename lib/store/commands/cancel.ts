/** Asking for a run and its descendants to be cancelled. */
import type { Transaction } from "../database/Database.ts"
import { requestCancel } from "../write/cancel.ts"
import type { News } from "../write/changes.ts"
import { audit, lockLiveRun, type Stamp } from "./audit.ts"

export const cancel = (id: string, stamp: Stamp) => async (tx: Transaction, news: News) => {
  const run = await lockLiveRun(tx, id)
  if (typeof run === "string") return run
  if (run.undoAfter !== null) return "run_undoing"
  await requestCancel(tx, [run.no], "every", stamp.at, news)
  await audit(tx, stamp, "cancel", id)
  return { runNo: run.no }
}
