import Sqlite from "libsql"
import { pathToFileURL } from "node:url"

/** The rows of a query on a database file, read with no engine and no recovery in between. */
export const query = (path: string, sql: string): Array<Array<unknown>> => {
  const connection = new Sqlite(`${pathToFileURL(path).href}?mode=ro`)
  try {
    return connection.prepare(sql).raw().all() as Array<Array<unknown>>
  } finally {
    connection.close()
  }
}
