/** The journal's one statement. */
import type { Lease, NewEntry, News } from "./changes.ts"
import { locking } from "./locks.ts"
import { query, type Sql, statement } from "./sql.ts"

export interface Appended {
  readonly lease: Lease
  readonly entry: NewEntry
  readonly begins?: boolean | undefined
}

// Without the lock, a takeover could commit between the check of the epoch and the commit of the entry.
const heldRuns = `(${locking(`"no" = ANY (ARRAY(SELECT "runNo" FROM given))`, `"no", "epoch", "status", "cancelRequestedAt"`, "SHARE")})`

// A conflict is the same entry, sent again after a commit whose result was unknown.
const appendStatement = statement(
  ({
    given,
    join,
    ifShared
  }) => `${given("runNo", "epoch", "begins", "round", "seq", "kind", "at", "data", "input", "exit")}
  INSERT INTO "Entry" ("runNo", "round", "seq", "kind", "at", "data", "input", "exit")
  SELECT g."runNo", g."round", g."seq", g."kind", g."at", g."data", g."input", g."exit"
  FROM given g ${join} ${ifShared(heldRuns) || `"Run"`} r ON r."no" = g."runNo"
  WHERE r."epoch" = g."epoch" AND (NOT g."begins" OR (r."status" = 'running' AND r."cancelRequestedAt" IS NULL))
  ON CONFLICT ("runNo", "round", "seq") DO UPDATE SET "data" = excluded."data"
  RETURNING "runNo" || '/' || "round" || '/' || "seq" AS "address"`
)

/** Whether each entry was accepted. */
export const append = async (sql: Sql, entries: ReadonlyArray<Appended>, news: News): Promise<Array<boolean>> => {
  const rows = entries.map(({ lease, begins = false, entry: { round, seq, kind, at, data, input, exit } }) => {
    news.changed.add(lease.runNo)
    return [lease.runNo, lease.epoch, begins, round, seq, kind, at, data, input, exit]
  })
  const written = await query<{ address: string }>(sql, appendStatement, rows)
  if (written.length === entries.length) return entries.map(() => true)
  const accepted = new Set(written.map(({ address }) => address))
  return entries.map(({ lease, entry }) => accepted.has(`${lease.runNo}/${entry.round}/${entry.seq}`))
}
