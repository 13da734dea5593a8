/**
 * Notices a restore of a SQLite file.
 *
 * A copy is another file than the one that the database remembers being in. A copy that was written over the file is
 * behind the mark beside it. If the mark was written over too, it is no longer the file that it says it is, because
 * every count goes into a new one.
 */
import type Sqlite from "libsql"
import { fstatSync } from "node:fs"
import { basename, dirname } from "node:path"
import { type FileIdentity, identityOf, isSameFile, keepsCreationTimes, statOf } from "./fileIdentity.ts"
import { declaredSetting, type Held, holdOnSqlite } from "./hold.ts"
import { readMark, writeMark } from "./markFile.ts"
import type { StartGuard } from "./RestoreGuard.ts"

interface Place {
  readonly file: FileIdentity
  readonly directory: FileIdentity
  readonly name: string
}

interface Mark {
  readonly count: number
  readonly self: FileIdentity
}

const markOf = (path: string) => `${path}-mark`

const raiseCount = `UPDATE "DatabaseFile" SET "count" = "count" + 1 RETURNING "count"`

/** A database that version 0.1.0 wrote has no row. */
const readRecord = (connection: Sqlite.Database) => {
  const row = connection.prepare(`SELECT "place", "count" FROM "DatabaseFile"`).raw().get() as
    | [string, number]
    | undefined
  return { place: row && (JSON.parse(row[0]) as Place), count: row?.[1] ?? 0 }
}

const readDeclared = (connection: Sqlite.Database) =>
  (
    connection.prepare(`SELECT "value" FROM "Setting" WHERE "name" = '${declaredSetting}'`).raw().get() as
      | [string]
      | undefined
  )?.[0]

/** Says how the database at `path` shows that it was restored, if it does. It only reads. */
export const findRestore = (connection: Sqlite.Database, path: string): string | undefined => {
  const declared = readDeclared(connection)
  if (declared !== undefined) return declared
  const { place, count } = readRecord(connection)
  if (place && !isSameFile(place.file, statOf(path))) return "Its file is not the one that Signalbox last ran on."

  const mark = readMark<Mark>(markOf(path))
  if (typeof mark === "object" && mark.count > count) return "It lacks commits that were made to its file."
  if (!place || mark === "unreadable") return undefined
  if (mark !== "missing")
    return isSameFile(mark.self, statOf(markOf(path))) ? undefined : "Its directory was written over."
  const wasMovedAlone = place.name !== basename(path) || !isSameFile(place.directory, statOf(dirname(path)))
  return wasMovedAlone ? undefined : "The mark beside its file has gone."
}

/** Holds the open work of a restored database, and marks the file as the one in use. Call it under the file's lock. */
export const takeFileIntoUse = (connection: Sqlite.Database, path: string) => {
  const hasCreationTimes = keepsCreationTimes(dirname(path))
  const identify = (of: string) => identityOf(statOf(of), hasCreationTimes)
  const mark = (count: number, flush: boolean) => {
    const self = (handle: number) => identityOf(fstatSync(handle, { bigint: true }), hasCreationTimes)
    writeMark(markOf(path), (handle): Mark => ({ count, self: self(handle) }), { flush })
  }
  let onUnwritable: ((error: Error) => void) | undefined
  // A mark that is behind raises no alarm, so one that cannot be written must not fail a commit that was.
  const tryToMark = (count: number, flush: boolean) => {
    try {
      mark(count, flush)
    } catch (error) {
      onUnwritable?.(error as Error)
      onUnwritable = undefined
    }
  }

  const evidence = findRestore(connection, path)
  const found = readMark<Mark>(markOf(path))
  // It must be there before the database counts on it.
  if (found === "missing" && evidence === undefined) mark(0, true)
  const count = Math.max(readRecord(connection).count, typeof found === "object" ? found.count : 0) + 1
  const place: Place = { file: identify(path), directory: identify(dirname(path)), name: basename(path) }
  connection.exec("BEGIN IMMEDIATE")
  let held: Held | undefined = evidence === undefined ? undefined : holdOnSqlite(connection, evidence, Date.now())
  connection.exec(`DELETE FROM "DatabaseFile"`)
  connection.prepare(`INSERT INTO "DatabaseFile" ("place", "count") VALUES (?, ?)`).run([JSON.stringify(place), count])
  // The checkpoint puts the place into the file itself, which may be copied without its log.
  connection.exec("COMMIT; PRAGMA wal_checkpoint(PASSIVE)")
  tryToMark(count, true)

  const startGuard: StartGuard = async (options) => {
    if (held) options.onRestore(held)
    held = undefined
    onUnwritable = options.onUnwritable
    return {
      raiseCount: async (sql) => {
        const [raised] = await sql.$queryRawUnsafe<Array<{ count: number | bigint }>>(raiseCount)
        return () => raised && tryToMark(Number(raised.count), false)
      },
      close: async () => undefined
    }
  }

  /** Leaves every copy that was taken while the database was open behind the mark. */
  const leave = () => {
    try {
      connection.exec(raiseCount)
      tryToMark(readRecord(connection).count, true)
    } catch {
      // A database that cannot be written must still close.
    }
  }
  return { startGuard, leave }
}
