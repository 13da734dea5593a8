/** Appends to the journal in one statement. An entry is refused unless its driver still owns the run. */
import { isPostgres } from "../database/dialect.ts"
import {
  bound,
  columnList,
  fixed,
  type Fixed,
  type Fragment,
  given,
  ifPostgres,
  join,
  prepared,
  rowsIn,
  type Sql,
  unindexed
} from "../sql/index.ts"
import type { Lease, NewEntry, News } from "./changes.ts"

export interface Appended {
  readonly lease: Lease
  readonly entry: NewEntry
  readonly begins?: boolean | undefined
}

export const entryColumns = ["round", "seq", "kind", "at", "data", "input", "exit", "call", "loopNo", "itemNo"] as const

export const entryValues = ({ round, seq, kind, at, data, input, exit, call, loopNo, itemNo }: NewEntry) =>
  [round, seq, kind, at, data, input, exit, call, loopNo, itemNo] as const

/**
 * Inserts the entries in `source`, which must be named `g`. A conflict means that the same entry was sent again, after a
 * commit whose result was unknown.
 */
export const insertEntries = (source: Fixed): Fragment => fixed`
  INSERT INTO "Entry" ("runNo", ${columnList(entryColumns)})
  SELECT g."runNo", ${entryColumns.map((column) => `g."${column}"`).join(", ")} FROM ${source}
  ON CONFLICT ("runNo", "round", "seq") DO UPDATE SET "data" = excluded."data"`

const fenceColumns = ["runNo", "epoch", "begins"]
const givenColumns = [...fenceColumns, ...entryColumns]

const fence = (of = (column: string): Fixed => `g."${column}"`) =>
  fixed`r."no" = ${of("runNo")} AND r."epoch" = ${of("epoch")}
    AND (NOT ${of("begins")} OR (${unindexed}r."status" = 'running' AND r."cancelRequestedAt" IS NULL))`

const statements = {
  // It reads each row once, so making the table would only cost time.
  insert: prepared`WITH given AS NOT MATERIALIZED ${rowsIn(1, givenColumns)}
      ${insertEntries(fixed`given g CROSS JOIN "Run" r WHERE ${fence()}`)}`,
  refused: prepared`${given(...givenColumns)}
      SELECT place FROM given g WHERE NOT EXISTS (SELECT 1 FROM "Run" r WHERE ${fence()})`,
  // Without the lock, a takeover could commit between the check of the epoch and the commit of the entry.
  shared: prepared`${given(...givenColumns)},
      judged AS MATERIALIZED (SELECT g.*, EXISTS (SELECT 1 FROM "Run" r WHERE ${fence()} FOR SHARE) AS "isAccepted" FROM given g),
      written AS (${insertEntries(`judged g WHERE "isAccepted"`)})
      SELECT place FROM judged WHERE NOT "isAccepted"`
}

/** By the count of entries. Making a table of so few from JSON would cost more than inserting them. */
const fewStatements = [1, 2, 3, 4].map((count) => {
  const lease = fence((column) => bound(fenceColumns.indexOf(column) + 1, column))
  const rows = Array.from({ length: count }, (_, row) => {
    const first = fenceColumns.length + row * entryColumns.length + 1
    return fixed`(${join(
      entryColumns.map((column, at) => bound(first + at, column)),
      ", "
    )})`
  })
  return prepared`WITH given (${columnList(entryColumns)}) AS (VALUES ${join(rows, ", ")})
    ${insertEntries(fixed`(SELECT * FROM (SELECT "no" AS "runNo" FROM "Run" r WHERE ${lease} ${ifPostgres("FOR SHARE")}) r
      CROSS JOIN given) g WHERE TRUE`)}`
})

/** Writes a few entries of one lease, all or none. Gives whether it did. */
const insertFew = async (sql: Sql, entries: ReadonlyArray<Appended>): Promise<boolean> => {
  const [{ lease }, statement] = [entries[0]!, fewStatements[entries.length - 1]]
  if (!statement || entries.some((other) => other.lease !== lease)) return false
  const values: Array<unknown> = [lease.runNo, lease.epoch, entries.some(({ begins }) => begins)]
  for (const { entry } of entries) for (const value of entryValues(entry)) values.push(value ?? null)
  return (await statement.execute(sql, values)) > 0
}

/** Gives the places of the rows that it refused. */
const insert = async (sql: Sql, rows: ReadonlyArray<unknown>) => {
  if (isPostgres(sql)) return statements.shared.query<{ place: number }>(sql, rows)
  // SQLite has one writer, so what refused an entry is still so.
  if ((await statements.insert.execute(sql, [JSON.stringify(rows)])) === rows.length) return []
  return statements.refused.query<{ place: number }>(sql, rows)
}

/** Gives the entries that were refused. */
export const append = async (sql: Sql, entries: ReadonlyArray<Appended>, news: News): Promise<Set<Appended>> => {
  for (const { lease } of entries) news.changed.add(lease.runNo)
  if (entries.length === 0 || (await insertFew(sql, entries))) return new Set()
  // Runs are locked in the order of their numbers.
  const ordered = entries.toSorted((a, b) => a.lease.runNo - b.lease.runNo)
  const rows = ordered.map(({ lease, begins = false, entry }) => [
    lease.runNo,
    lease.epoch,
    begins,
    ...entryValues(entry)
  ])
  return new Set((await insert(sql, rows)).map(({ place }) => ordered[place - 1]!))
}
