/**
 * The run number up to which every run has been taken in, so that only those above it need a look.
 *
 * On PostgreSQL a run gets its number before it is committed, so run 8 may be visible while run 7 is not yet. A
 * transaction that has taken a number holds a lock on the sequence until it ends. So the gap at 7 is final only once
 * every transaction that held that lock has ended.
 */
import type { Transaction } from "../database/Database.ts"
import { isPostgres } from "../database/dialect.ts"
import { query } from "../queries/query.ts"
import { execute, jsonArray, selectColumn, selectJson, sql } from "../sql/index.ts"

/** The name of its row in Setting. */
export const watermarkSetting = "indexed_through"

const newestRun = sql`coalesce((SELECT max("no") FROM "Run"), 0)`

export const findNewest = query((client) => selectJson<number>(client, newestRun))

const findSequenceLockers = async (client: Transaction): Promise<Array<string>> =>
  isPostgres(client)
    ? selectColumn<string>(
        client,
        "virtualtransaction",
        sql`SELECT virtualtransaction FROM pg_locks
          WHERE database = (SELECT oid FROM pg_database WHERE datname = current_database())
            AND relation = pg_get_serial_sequence('"Run"', 'no')::regclass AND mode = 'RowExclusiveLock'`
      )
    : []

export const makeWatermark = () => {
  let awaited: { readonly newest: number; readonly lockers: ReadonlyArray<string> } | undefined
  return {
    /** No run that a later read misses will ever have a number up to `settled`. */
    read: query(async (client) => {
      const [newest, stored] = await selectJson<[number, string | null]>(
        client,
        sql`${jsonArray}(${newestRun}, (SELECT value FROM "Setting" WHERE name = ${watermarkSetting}))`
      )
      const indexed = Number(stored)
      if (newest <= indexed) return { indexed, newest, settled: indexed }
      const lockers = await findSequenceLockers(client)
      if (awaited?.lockers.some((locker) => lockers.includes(locker))) return { indexed, newest, settled: indexed }
      const settled = lockers.length === 0 ? newest : (awaited?.newest ?? indexed)
      awaited = { newest, lockers }
      return { indexed, newest, settled }
    }),
    raise: (to: number) =>
      query((client) =>
        execute(
          client,
          sql`INSERT INTO "Setting" AS known (name, value) VALUES (${watermarkSetting}, ${String(to)})
            ON CONFLICT (name) DO UPDATE SET value = excluded.value
            WHERE CAST(known.value AS BIGINT) < CAST(excluded.value AS BIGINT)`
        )
      )
  }
}
