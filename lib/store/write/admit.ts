/** Admission of new runs. */
import { auditAll } from "../commands/audit.ts"
import { holdThrough } from "../quarantine/family.ts"
import type { Appended } from "./append.ts"
import type { Admit, Admitted, News } from "./changes.ts"
import { given, joinFromFew, prepared, type Sql, type Truth } from "../sql/index.ts"

const admitStatement = prepared`${given("id", "flow", "key", "parentNo", "parentEpoch", "parentRound", "attached", "startedBy", "owner", "code", "at", "isThrowaway")}
  INSERT INTO "Run" ("id", "flow", "key", "parentNo", "parentRound", "attached", "startedBy", "owner", "code",
    "hasThrowawayId", "status", "epoch", "createdAt", "startedAt", "updatedAt")
  SELECT "id", "flow", "key", "parentNo", "parentRound", "attached", "startedBy", "owner", "code",
    "isThrowaway", CASE WHEN "owner" IS NULL THEN 'pending' ELSE 'running' END, 1, "at", CASE WHEN "owner" IS NOT NULL THEN "at" END, "at"
  FROM given g
  WHERE (g."isThrowaway" OR NOT EXISTS (SELECT 1 FROM "PrunedRun" used WHERE used."id" = g."id")) AND (g."parentNo" IS NULL OR EXISTS (
    SELECT 1 FROM "Run" p WHERE p."no" = g."parentNo" AND p."epoch" = g."parentEpoch" AND p."cancelRequestedAt" IS NULL))
  ORDER BY place
  ON CONFLICT ("id") DO NOTHING
  RETURNING "no", "id", EXISTS (SELECT 1 FROM "EarlyCompletion" WHERE "runId" = "Run"."id") AS "hasEarlyCompletions",
    "parentNo" IS NOT NULL AND EXISTS (SELECT 1 FROM "Quarantine" WHERE "runNo" = "Run"."parentNo") AS "isParentHeld"`

interface AdmittedRow {
  readonly no: number
  readonly id: string
  readonly hasEarlyCompletions: Truth
  readonly isParentHeld: Truth
}

/** The epoch of a run that has just been admitted. */
export const firstEpoch = 1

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
  const rows = admissions
    .filter((admission) => firsts.get(admission.id) === admission)
    .map(({ id, flow, key, lease, parent, startedBy, owner, code, opening, hasThrowawayId = false }) => {
      const parentage = [lease?.runNo, lease?.epoch, parent?.round, parent?.attached ?? false]
      return [id, flow, key, ...parentage, startedBy, owner, code, opening.at, hasThrowawayId]
    })
  const results = new Map<Admit, Admitted>()
  const audits = []
  const early = []
  const mayBeHeld: Array<readonly [runNo: number, parentNo: number]> = []
  for (const row of await admitStatement.query<AdmittedRow>(tx, rows)) {
    const admission = firsts.get(row.id)!
    const { startedBy: actor, reason, owner, opening: entry } = admission
    results.set(admission, { no: row.no, hasEarlyCompletions: Boolean(row.hasEarlyCompletions) })
    entries.push({ lease: { runNo: row.no, epoch: firstEpoch }, entry })
    if (row.hasEarlyCompletions) early.push([row.no, row.id])
    if (row.isParentHeld) mayBeHeld.push([row.no, admission.lease!.runNo])
    if (actor !== undefined) audits.push({ at: entry.at, actor, action: "start", runId: row.id, reason })
    if (owner === undefined) news.hasWork = true
  }
  if (early.length > 0) for (const moving of [adoptStatement, forgetStatement]) await moving.query(tx, early)
  // A step in flight may start a child after its run was quarantined. Refusing the child would cut that step off.
  if (mayBeHeld.length > 0) await holdThrough(tx, mayBeHeld, admissions.at(-1)!.opening.at, news)
  await auditAll(tx, audits)
  return admissions.map((admission) => results.get(admission))
}
