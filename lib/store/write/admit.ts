/** Admission of new runs. */
import { auditAll } from "../commands/audit.ts"
import { holdThrough } from "../quarantine/family.ts"
import { given, joinFromFew, prepared, type Sql } from "../sql/index.ts"
import { createRuns, firstClaim, firstEpoch } from "../status/index.ts"
import type { Appended } from "./append.ts"
import type { Admit, Admitted, News } from "./changes.ts"

const adoptStatement = prepared`${given("runNo", "id")}
    INSERT INTO "Wait" ("runNo", "round", "name", "state", "exit", "settledAt", "settledRank")
    SELECT g."runNo", 0, e."name", 'done', e."exit", e."at", 0 FROM given g ${joinFromFew} "EarlyCompletion" e ON e."runId" = g."id"`

const forgetStatement = prepared`${given("runNo", "id")} DELETE FROM "EarlyCompletion" WHERE "runId" IN (SELECT "id" FROM given)`

/** An admission comes to nothing if a run has or had its id, or its parent is cancelled or has another driver. */
export const admit = async (
  tx: Sql,
  admissions: ReadonlyArray<Admit>,
  entries: Array<Appended>,
  news: News
): Promise<Array<Admitted>> => {
  // Of several with one id only the first is tried, so that a row is never credited to another's payload.
  const firsts = new Map(admissions.toReversed().map((admission) => [admission.id, admission]))
  const tried = admissions.filter((admission) => firsts.get(admission.id) === admission)
  const results = new Map<Admit, Admitted>()
  const audits = []
  const early = []
  const mayBeHeld: Array<readonly [runNo: number, parentNo: number]> = []
  for (const row of await createRuns(tx, tried)) {
    const admission = firsts.get(row.id)!
    const { startedBy: actor, reason, opening: entry } = admission
    results.set(admission, {
      no: row.no,
      claim: row.isClaimed ? firstClaim(row.no, admission) : undefined,
      hasEarlyCompletions: Boolean(row.hasEarlyCompletions)
    })
    entries.push({ lease: { runNo: row.no, epoch: firstEpoch }, entry })
    if (row.hasEarlyCompletions) early.push([row.no, row.id])
    if (row.isParentHeld) mayBeHeld.push([row.no, admission.lease!.runNo])
    if (actor !== undefined) audits.push({ at: entry.at, actor, action: "start", runId: row.id, reason })
    if (!row.isClaimed) news.hasWork = true
  }
  if (early.length > 0) for (const moving of [adoptStatement, forgetStatement]) await moving.query(tx, early)
  // A step in flight may start a child after its run was quarantined. Refusing the child would cut that step off.
  if (mayBeHeld.length > 0) await holdThrough(tx, mayBeHeld, admissions.at(-1)!.opening.at, news)
  await auditAll(tx, audits)
  return admissions.map((admission) => results.get(admission))
}
