/** The SQLite file that a backup or a copy reads. */
import type Sqlite from "libsql"
import { realpathSync, statSync } from "node:fs"
import { inspect } from "../database/connection.ts"
import { readMigrations } from "../database/migrations.ts"
import { pathOf } from "../database/url.ts"

/** Throws unless the URL names a database that Signalbox has run on. It makes and changes nothing. */
export const findSource = (url: string) => {
  const given = pathOf(url)
  if (!statSync(given, { throwIfNoEntry: false })?.isFile()) throw new Error(`There is no database at ${given}.`)
  const path = realpathSync.native(given)
  const missing = inspect(path).length
  if (missing === readMigrations().length) throw new Error(`Signalbox has never run on ${path}.`)
  return { path, isUpToDate: missing === 0 }
}

export const rowsOf = <Row extends ReadonlyArray<unknown>>(
  connection: Sqlite.Database,
  sql: string,
  ...values: ReadonlyArray<unknown>
): Array<Row> => connection.prepare(sql).raw().all(values) as Array<Row>

export const homeNameIn = (connection: Sqlite.Database): string | undefined =>
  rowsOf<[string]>(connection, `SELECT "value" FROM "Setting" WHERE "name" = 'workspaceHome'`)[0]?.[0]
