/** Opens SQLite connections that are locked, durable and migrated. */
import Sqlite from "libsql"
import { existsSync, realpathSync, statSync, writeFileSync } from "node:fs"
import { dirname } from "node:path"
import { pathToFileURL } from "node:url"
import { makeDataDirectory } from "../dataDirectory.ts"
import { lock } from "./lock.ts"
import { apply, foreign, pending, readMigrations } from "./migrations.ts"
import { refuseIfMoved } from "./moved.ts"
import type { StartGuard } from "./restore/RestoreGuard.ts"
import { takeFileIntoUse } from "./restore/sqlite.ts"

export interface Opened {
  readonly connection: Sqlite.Database
  readonly directory: string | undefined
  readonly startGuard?: StartGuard
  readonly close: () => void
}

export const busyTimeout = "PRAGMA busy_timeout = 5000"

// fullfsync matters on macOS alone, where a plain fsync stops at the drive's cache.
const durable = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON"

/** Creates the file if need be, for this user alone, and follows every link to it. */
const locate = (path: string): string => {
  makeDataDirectory(dirname(path))
  // Closing any handle on a file drops the process's POSIX locks on it, so one that exists is never opened here.
  if (!existsSync(path)) writeFileSync(path, "", { flag: "a", mode: 0o600 })
  const stats = statSync(path)
  if (!stats.isFile()) throw new Error("it is not a file")
  // SQLite takes a file of one byte for an empty database, and would overwrite it.
  if (stats.size === 1) throw foreign(path)
  return realpathSync.native(path)
}

/** Looks through a connection that cannot write, so that a file we refuse is not even checkpointed. */
export const inspect = (path: string) => {
  const reader = new Sqlite(`${pathToFileURL(path).href}?mode=ro`)
  try {
    reader.exec(busyTimeout)
    return pending(reader, readMigrations(), path)
  } catch (cause) {
    throw cause instanceof Sqlite.SqliteError && cause.code === "SQLITE_NOTADB" ? foreign(path) : cause
  } finally {
    reader.close()
  }
}

/**
 * A commit that makes the log longer takes twice as long to sync. A write that overflows the 2 MB cache and is undone
 * leaves the log at the 4 MB that it would reach anyway.
 */
const growLog = (connection: Sqlite.Database) => {
  try {
    connection.exec(`BEGIN IMMEDIATE; INSERT INTO "Setting" ("name", "value") VALUES ('', zeroblob(6200000))`)
  } catch {
    // A disk without that room may still have enough for the runs.
  }
  if (connection.inTransaction) connection.exec("ROLLBACK")
}

/** Opens the database file at `givenPath`, which it creates if there is none. */
export const openFile = (givenPath: string): Opened => {
  const path = locate(givenPath)
  const unlock = lock(path)
  let connection: Sqlite.Database | undefined
  try {
    refuseIfMoved(path)
    const missing = inspect(path)
    const opened = (connection = new Sqlite(path))
    opened.exec(`${busyTimeout}; ${durable}`)
    apply(opened, missing)
    const { startGuard, leave } = takeFileIntoUse(opened, path)
    growLog(opened)
    const close = () => {
      try {
        if (opened.inTransaction) opened.exec("ROLLBACK")
        opened.exec("PRAGMA busy_timeout = 0")
        leave()
        // libsql really closes only once its statements are collected, so fold the log into the file now.
        opened.exec("PRAGMA wal_checkpoint(TRUNCATE)")
      } finally {
        opened.close()
        unlock()
      }
    }
    return { connection: opened, directory: dirname(path), startGuard, close }
  } catch (cause) {
    if (connection?.inTransaction) connection.exec("ROLLBACK")
    connection?.close()
    unlock()
    throw cause
  }
}

/** Opens a database that an engine may be running on, for a short change to tables that no engine holds in memory. */
export const visitFile = (path: string): Opened => {
  if (!existsSync(path)) throw new Error("there is no such file")
  if (inspect(path).length > 0) throw new Error("it is not up to date. Start Signalbox on it first.")
  const connection = new Sqlite(path)
  connection.exec(`${busyTimeout}; ${durable}`)
  return { connection, directory: dirname(path), close: () => void connection.close() }
}

/** Opens an empty database that lives as long as its connection. */
export const openMemory = (): Opened => {
  const connection = new Sqlite(":memory:")
  apply(connection, readMigrations())
  return { connection, directory: undefined, close: () => void connection.close() }
}
