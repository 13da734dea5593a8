import Sqlite from "libsql"
import { declareRestore } from "../database/restore/hold.ts"

/** Has the first start on a backup hold its open work. The backup keeps its schema, which may be an earlier version's. */
export const markAsBackup = (path: string, at: number): void => {
  const connection = new Sqlite(path)
  try {
    connection.exec("PRAGMA synchronous = FULL; BEGIN IMMEDIATE")
    declareRestore(connection, `The backup was taken at ${new Date(at).toISOString()}.`, at)
    connection.exec("COMMIT")
  } finally {
    connection.close()
  }
}
