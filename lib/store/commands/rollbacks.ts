/** A person records that the rollbacks which a run owed have been dealt with. */
import type { Transaction } from "../database/Database.ts"
import type { News } from "../write/changes.ts"
import { audit, lockRun, type Stamp } from "./audit.ts"

/** The stamp's reason is the person's note, which the audit log keeps. */
export const resolveRollbacks = (id: string, stamp: Stamp) => async (tx: Transaction, news: News) => {
  const run = await lockRun(tx, id)
  if (!run) return "run_not_found"
  if (!run.owedRollbacks) return "no_rollback_owed"
  await tx.run.update({ where: { no: run.no }, data: { owedRollbacks: null } })
  await audit(tx, stamp, "resolve_rollbacks", id)
  news.changed.add(run.no)
  return undefined
}
