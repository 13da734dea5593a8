import Sqlite from "libsql"
import { DatabaseError } from "./DatabaseError.ts"

/**
 * Takes the sole right to run an engine on the database at `realPath`, and returns the way to give it up.
 *
 * The lock is an open transaction on an empty database beside the real one. The operating system drops it when the
 * process dies, and readers of the real database never meet it.
 */
export const lock = (realPath: string): (() => void) => {
  const holder = new Sqlite(`${realPath}-lock`)
  try {
    holder.exec("PRAGMA journal_mode = MEMORY; BEGIN IMMEDIATE")
  } catch (cause) {
    holder.close()
    if (!(cause instanceof Sqlite.SqliteError) || cause.code !== "SQLITE_BUSY") throw cause
    throw new DatabaseError({
      code: "in_use",
      message: `The database ${realPath} is in use by another Signalbox engine. Stop that one, or use another database.`
    })
  }
  return () => {
    holder.exec("ROLLBACK")
    holder.close()
  }
}
