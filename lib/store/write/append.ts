/** The journal's one statement. */
import { isPostgres } from "../database/dialect.ts"
import type { Lease, NewEntry, News } from "./changes.ts"
import { type Dialect, execute, query, type Sql, statement } from "./sql.ts"

export interface Appended {
  readonly lease: Lease
  readonly entry: NewEntry
  readonly begins?: boolean | undefined
}

export const entryColumns = ["round", "seq", "kind", "at", "data", "input", "exit"] as const

export const entryValues = ({ round, seq, kind, at, data, input, exit }: NewEntry) =>
  [round, seq, kind, at, data, input, exit] as const

/** The source is called `g`. A conflict is the same entry, sent again after a commit whose result was unknown. */
export const insertEntries = (source: string): string => `
  INSERT INTO "Entry" ("runNo", "round", "seq", "kind", "at", "data", "input", "exit")
  SELECT g."runNo", g."round", g."seq", g."kind", g."at", g."data", g."input", g."exit" FROM ${source}
  ON CONFLICT ("runNo", "round", "seq") DO UPDATE SET "data" = excluded."data"`

const givenColumns = ["runNo", "epoch", "begins", ...entryColumns]

const fence = ({ unindexed }: Dialect) => `r."no" = g."runNo" AND r."epoch" = g."epoch"
  AND (NOT g."begins" OR (${unindexed}r."status" = 'running' AND r."cancelRequestedAt" IS NULL))`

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

/** Gives the positions of the rows that it refused. */
const insert = async (sql: Sql, rows: ReadonlyArray<unknown>) => {
  if (isPostgres(sql)) return query<{ position: number }>(sql, statements.shared, rows)
  // SQLite has one writer, so what refused an entry is still so.
  if ((await execute(sql, statements.insert, rows)) === rows.length) return []
  return query<{ position: number }>(sql, statements.refused, rows)
}

/** Gives the entries that were refused. */
export const append = async (sql: Sql, entries: ReadonlyArray<Appended>, news: News): Promise<Set<Appended>> => {
  if (entries.length === 0) return new Set()
  // Runs are locked in the order of their numbers.
  const ordered = entries.toSorted((a, b) => a.lease.runNo - b.lease.runNo)
  const rows = ordered.map(({ lease, begins = false, entry }) => {
    news.changed.add(lease.runNo)
    return [lease.runNo, lease.epoch, begins, ...entryValues(entry)]
  })
  return new Set((await insert(sql, rows)).map(({ position }) => ordered[position]!))
}
