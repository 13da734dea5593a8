/** Asking for a run and its descendants to be cancelled. */
import type { Transaction } from "../database/Database.ts"
import type { QuarantineCause } from "../entries.ts"
import { requestCancel } from "../write/cancel.ts"
import type { News } from "../write/changes.ts"
import { audit, lockLiveRun, type Stamp } from "./audit.ts"

/** Under these causes a run's record cannot be trusted to say which undos are owed. A cancel leaves them to a person. */
export const untrustedRecord: ReadonlyArray<QuarantineCause> = ["evidence_corrupt", "crash_loop", "restored"]

export const cancel = (id: string, stamp: Stamp) => async (tx: Transaction, news: News) => {
  const run = await lockLiveRun(tx, id)
  if (typeof run === "string") return run
  const isUndoing = run.undoAfter !== null
  const where = { runNo: run.no, cause: { in: [...untrustedRecord] } }
  if (isUndoing && !(await tx.quarantine.count({ where }))) return "run_undoing"
  await requestCancel(tx, [run.no], isUndoing ? "alone" : "every", stamp.at, news)
  await audit(tx, stamp, "cancel", id)
  return { runNo: run.no }
}
