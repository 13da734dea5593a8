/**
 * The quick way for the last commit of a run that completes and affects no other run: one statement, not a transaction.
 */
import { bound, forJsonb, given, prepared, rowsIn, type Sql, unindexed } from "../sql/index.ts"
import { endRoundUpdate } from "../status/index.ts"
import { entryColumns, entryValues, insertEntries } from "../write/append.ts"
import type { Append, Change, EndRound, PutWait } from "../write/changes.ts"
import { putWaitsFrom, waitFields } from "../write/waits.ts"

const update = endRoundUpdate({
  runNo: "?3",
  epoch: "?4",
  round: "?5",
  status: "'completed'",
  fault: "NULL",
  isFinal: "FALSE",
  at: bound(6, "at")
})

// Another run may begin to wait for this one after the statement has taken its snapshot, and would never be woken.
// So `putWaits` writes the awaited run's row, and the statement does nothing if that row has changed (`xmin`).
const endStatement = prepared`${given(...entryColumns)}, waits AS MATERIALIZED ${rowsIn(2, waitFields)},
  ended AS (
    ${update} AND xmin = (SELECT xmin FROM "Run" WHERE "no" = ?3)
      AND COALESCE("parentNo", 0) = 0 AND NOT EXISTS (SELECT 1 FROM "Run" WHERE "parentNo" = ?3)
      AND NOT EXISTS (SELECT 1 FROM "Wait" WHERE "childNo" = ?3)
      AND NOT EXISTS (SELECT 1 FROM "Wait" WHERE "runNo" = ?3 AND "round" = ?5 AND ${unindexed}"state" = 'open')
    RETURNING "no" AS "runNo", "round"),
  put AS (${putWaitsFrom("(SELECT * FROM ended, waits) g")}),
  written AS (${insertEntries(`(SELECT ended."runNo", given.* FROM ended, given) g`)})
  SELECT "runNo" FROM ended`

export interface LoneEnd {
  readonly end: EndRound
  readonly appends: ReadonlyArray<Append>
  /** Completed waits, of which the driver has noted who read them. */
  readonly puts: ReadonlyArray<PutWait>
}

export const asLoneEnd = (changes: ReadonlyArray<Change>): LoneEnd | undefined => {
  const end = changes.at(-1)
  if (end?._tag !== "EndRound" || end.status !== "completed" || changes.some(({ lease }) => lease !== end.lease)) {
    return undefined
  }
  const appends = changes.filter((change) => change._tag === "Append")
  const puts = changes
    .filter((change) => change._tag === "PutWait")
    .filter(({ round, wait }) => round === end.round && wait.state === "done")
  const names = new Set(puts.map(({ wait }) => wait.name))
  return appends.length + names.size + 1 === changes.length ? { end, appends, puts } : undefined
}

/** If the quick way does not apply, it writes nothing and gives false. The caller then uses a transaction. */
export const endAlone = async (sql: Sql, { end, appends, puts }: LoneEnd): Promise<boolean> => {
  const { lease, round, entry } = end
  const entries = [...appends.map((append) => append.entry()), entry].map(entryValues)
  const waits = puts.map(({ wait }) => waitFields.map((field) => wait[field]))
  const ended = await endStatement.query(sql, entries, forJsonb(waits), lease.runNo, lease.epoch, round, entry.at)
  return ended.length > 0
}
