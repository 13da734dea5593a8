/** Which ended runs nothing needs any more. */
import { lockRun } from "../commands/audit.ts"
import type { Transaction } from "../database/Database.ts"
import type { RunHold } from "../generated/sqlite/client.ts"
import {
  among,
  exists,
  type Fragment,
  join,
  lookUp,
  numbers,
  raw,
  real,
  selectColumn,
  sql,
  texts
} from "../sql/index.ts"

/** Gives false if the run has been pruned since it was read. */
export const holdRun = (runId: string, hold: RunHold) => async (tx: Transaction) => {
  const { runNo, byNo } = hold
  if ((await lockRun(tx, runId))?.no !== runNo) return false
  await tx.runHold.upsert({ where: { runNo_byNo: { runNo, byNo } }, create: hold, update: hold })
  return true
}

export interface Policy {
  /** A run that ended before this time is old. */
  readonly cutoff: number
  /** The flows that workers have by name. A run of any other is found through its parent's plan. */
  readonly named: ReadonlyArray<string>
}

/**
 * Those of these old runs that may go. A run is live while it is open, young or needs a person, and only a
 * live run keeps another. So no two old runs can keep each other for ever.
 */
export const unneeded = (client: Transaction, nos: ReadonlyArray<number>, { cutoff, named }: Policy) => {
  const isLive = (alias: string) => {
    const run = raw(alias)
    return sql`(${run}."finishedAt" IS NULL OR ${run}."finishedAt" >= ${real(cutoff)} OR ${run}."unknownOutcomes" > 0
      OR COALESCE(${run}."owedRollbacks", 0) > 0)`
  }
  // A round replays what it began or waited for. Once the run has gone on to another, nothing does.
  const mayReplay = (no: Fragment, round: Fragment) =>
    exists(sql`"Run" p`, sql`p."no" = ${no} AND p."round" <= ${round} AND ${isLive("p")}`)
  // A retry has no parent, and finds an unnamed flow through the run that it retries.
  const retry = sql`SELECT "runNo" FROM "Retry" WHERE "sourceNo" = line."no"`
  const heirs = lookUp("Run", "c", sql`(c."parentNo" = line."no" OR c."no" = (${retry}))`)
  const isUnnamed = sql`c."flow" NOT IN ${among(texts(named))}`
  const needs = [
    isLive("r"),
    mayReplay(sql`r."parentNo"`, sql`r."parentRound"`),
    exists(sql`"Wait" w`, sql`w."childNo" = r."no" AND ${mayReplay(sql`w."runNo"`, sql`w."round"`)}`),
    exists(
      sql`"RunHold" h`,
      sql`h."runNo" = r."no" AND (h."at" >= ${real(cutoff)} OR ${mayReplay(sql`h."byNo"`, sql`h."round"`)})`
    ),
    // A quarantine or a cancel of an open run reaches its descendants through the runs in between.
    sql`(${exists(sql`"Run" c`, sql`c."parentNo" = r."no"`)} AND EXISTS (WITH RECURSIVE above ("parentNo", "finishedAt") AS (
        SELECT r."parentNo", r."finishedAt"
        UNION ALL SELECT p."parentNo", p."finishedAt" FROM above ${lookUp("Run", "p", sql`p."no" = above."parentNo"`)})
      SELECT 1 FROM above WHERE "finishedAt" IS NULL))`,
    exists(sql`"Delivery" d`, sql`d."runNo" = r."no" AND d."dueAt" IS NOT NULL`),
    sql`EXISTS (WITH RECURSIVE line ("no") AS (
        SELECT r."no" UNION ALL SELECT c."no" FROM line ${heirs} WHERE ${isUnnamed})
      SELECT 1 FROM line ${heirs} WHERE ${isLive("c")} AND (c."parentNo" IS NOT NULL OR ${isUnnamed}))`
  ]
  return selectColumn<number>(
    client,
    "no",
    sql`SELECT r."no" FROM ${numbers(nos)} AS listed ${lookUp("Run", "r", sql`r."no" = listed.value`)}
      WHERE NOT (${join(needs, " OR ")})`
  )
}
