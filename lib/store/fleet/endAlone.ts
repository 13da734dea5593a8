/** The lone last commit of a run that completes, and whose end concerns no other: one statement, not a transaction. */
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

// What it reads may be older than the row that it gets to write. Whoever begins to await a run with no parent
// therefore writes that row, and the statement does nothing if the row is not the version that it has seen.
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

/** Gives false, and has written nothing, unless all is as it needs. */
export const endAlone = async (sql: Sql, { end, appends, puts }: LoneEnd): Promise<boolean> => {
  const { lease, round, entry } = end
  const entries = [...appends.map((append) => append.entry()), entry].map(entryValues)
  const waits = puts.map(({ wait }) => waitFields.map((field) => wait[field]))
  const ended = await endStatement.query(sql, entries, forJsonb(waits), lease.runNo, lease.epoch, round, entry.at)
  return ended.length > 0
}
