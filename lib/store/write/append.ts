/** The journal's one statement. */
import { isPostgres } from "../database/dialect.ts"
import type { Lease, NewEntry, News } from "./changes.ts"
import { type Dialect, execute, executeBound, query, type Sql, statement } from "./sql.ts"

export interface Appended {
  readonly lease: Lease
  readonly entry: NewEntry
  readonly begins?: boolean | undefined
}

export const entryColumns = ["round", "seq", "kind", "at", "data", "input", "exit", "call"] as const

export const entryValues = ({ round, seq, kind, at, data, input, exit, call }: NewEntry) =>
  [round, seq, kind, at, data, input, exit, call] as const

/** The source is called `g`. A conflict is the same entry, sent again after a commit whose result was unknown. */
export const insertEntries = (source: string): string => `
  INSERT INTO "Entry" ("runNo", "round", "seq", "kind", "at", "data", "input", "exit", "call")
  SELECT g."runNo", g."round", g."seq", g."kind", g."at", g."data", g."input", g."exit", g."call" FROM ${source}
  ON CONFLICT ("runNo", "round", "seq") DO UPDATE SET "data" = excluded."data"`

const fenceColumns = ["runNo", "epoch", "begins"]
const givenColumns = [...fenceColumns, ...entryColumns]

const fence = ({ unindexed }: Dialect, of = (column: string) => `g."${column}"`) =>
  `r."no" = ${of("runNo")} AND r."epoch" = ${of("epoch")}
    AND (NOT ${of("begins")} OR (${unindexed}r."status" = 'running' AND r."cancelRequestedAt" IS NULL))`

const statements = {
  insert: statement(
    (dialect) => `${dialect.givenOnce(...givenColumns)}
      ${insertEntries(`given g CROSS JOIN "Run" r WHERE ${fence(dialect)}`)}`
  ),
  refused: statement(
    (dialect) => `${dialect.given(...givenColumns)}
      SELECT position FROM given g WHERE NOT EXISTS (SELECT 1 FROM "Run" r WHERE ${fence(dialect)})`
  ),
  // Without the lock, a takeover could commit between the check of the epoch and the commit of the entry.
  shared: statement(
    (dialect) => `${dialect.given(...givenColumns)},
      judged AS MATERIALIZED (SELECT g.*, EXISTS (SELECT 1 FROM "Run" r WHERE ${fence(dialect)} FOR SHARE) AS "isAccepted" FROM given g),
      written AS (${insertEntries(`judged g WHERE "isAccepted"`)})
      SELECT position - 1 AS position FROM judged WHERE NOT "isAccepted"`
  )
}

/** By the count of entries. Making a table of so few from JSON would cost more than inserting them. */
const fewStatements = [1, 2, 3, 4].map((count) =>
  statement((dialect) => {
    const { bound, ifShared } = dialect
    const lease = fence(dialect, (column) => bound(fenceColumns.indexOf(column) + 1, column))
    const rows = Array.from({ length: count }, (_, row) => {
      const first = fenceColumns.length + row * entryColumns.length + 1
      return `(${entryColumns.map((column, at) => bound(first + at, column)).join(", ")})`
    })
    return `WITH given ("${entryColumns.join('", "')}") AS (VALUES ${rows.join(", ")})
      ${insertEntries(`(SELECT * FROM (SELECT "no" AS "runNo" FROM "Run" r WHERE ${lease} ${ifShared("FOR SHARE")}) r
        CROSS JOIN given) g WHERE TRUE`)}`
  })
)

/** Writes a few entries of one lease, all or none. Gives whether it did. */
const insertFew = async (sql: Sql, entries: ReadonlyArray<Appended>): Promise<boolean> => {
  const [{ lease }, text] = [entries[0]!, fewStatements[entries.length - 1]]
  if (!text || entries.some((other) => other.lease !== lease)) return false
  const values: Array<unknown> = [lease.runNo, lease.epoch, entries.some(({ begins }) => begins)]
  for (const { entry } of entries) for (const value of entryValues(entry)) values.push(value ?? null)
  return (await executeBound(sql, text, values)) > 0
}

/** Gives the positions of the rows that it refused. */
const insert = async (sql: Sql, rows: ReadonlyArray<unknown>) => {
  if (isPostgres(sql)) return query<{ position: number }>(sql, statements.shared, rows)
  // SQLite has one writer, so what refused an entry is still so.
  if ((await execute(sql, statements.insert, rows)) === rows.length) return []
  return query<{ position: number }>(sql, statements.refused, rows)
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
  return new Set((await insert(sql, rows)).map(({ position }) => ordered[position]!))
}
