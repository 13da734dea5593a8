/** A person says that an undo was dealt with by hand, so the run goes on with the rest. */
import type { Transaction } from "../database/Database.ts"
import type { EntryData, QuarantineCause } from "../entries.ts"
import { nextOwnEntry } from "../loops/read.ts"
import { parseEntry } from "../records.ts"
import { wake } from "../status/index.ts"
import type { News } from "../write/changes.ts"
import { audit, lockLiveRun, type Stamp } from "./audit.ts"
import { liftOwnCauses } from "./quarantine.ts"

/** The holds that are about the undo in hand, and so end with it. */
const causesOfUndo: ReadonlyArray<QuarantineCause> = ["undo_failed", "plan_changed", "may_repeat", "evidence_corrupt"]

/** `round` names the undo, so that a request which is sent twice cannot skip the next one too. */
export const skipUndo = (id: string, round: number, stamp: Stamp) => async (tx: Transaction, news: News) => {
  const run = await lockLiveRun(tx, id)
  if (typeof run === "string") return run
  const runNo = run.no
  if (run.round !== round || (run.status !== "quarantined" && run.status !== "suspended")) return "undo_not_held"
  const marks = await tx.entry.findMany({ where: { runNo, round, kind: { in: ["round", "undone"] } } })
  const undoing = marks.length === 1 ? parseEntry("round", marks[0]!.data).undoing : undefined
  if (undoing?.node === undefined) return "undo_not_held"
  if (await tx.quarantine.count({ where: { runNo, cause: "outcome_unknown" } })) return "outcome_unknown"
  // Only a run's driver may add to its journal.
  if (run.owner !== null) return "run_busy"

  const place = await nextOwnEntry(tx, { runNo, round })
  const data = JSON.stringify({ how: "skipped", by: stamp.actor } satisfies EntryData["undone"])
  await tx.entry.create({ data: { runNo, round, ...place, kind: "undone", at: stamp.at, data } })
  const { node, action } = undoing
  await audit(tx, stamp, "skip_undo", id, { round: undoing.round, node, ...(action !== undefined && { action }) })
  await tx.quarantine.deleteMany({ where: { runNo, cause: { in: [...causesOfUndo] } } })
  const isFree = run.status === "quarantined" && (await tx.quarantine.count({ where: { runNo } })) === 0
  await (isFree ? liftOwnCauses(tx, run, stamp.at, news) : wake(tx, [runNo], stamp.at, news))
  return undefined
}
