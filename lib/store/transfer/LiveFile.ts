/** A SQLite database that an engine may be running on, of this version or an earlier one. No row of it is changed. */
import Sqlite from "libsql"
import BackgroundSqlite from "libsql/promise"
import { statSync, writeFileSync } from "node:fs"
import { setTimeout } from "node:timers/promises"
import { pathToFileURL } from "node:url"
import type { RunFiles } from "../workspace/files.ts"
import { findSource, homeNameIn, rowsOf } from "./source.ts"

/** Where the runs stood at some moment. */
export interface Mark {
  readonly newest: number
  /** The JSON of each open run's number and epoch. One that was being driven has no epoch. */
  readonly open: string
  readonly writtenDirectories: ReadonlyArray<string>
}

const isOpen = `"status" IN ('pending', 'running', 'suspended', 'quarantined')`

const directoriesIn = (files: string | null) => (files === null ? [] : (JSON.parse(files) as RunFiles).directories)

export class LiveFile {
  readonly path: string
  readonly #connection: Sqlite.Database
  /** The first version did not note a run's files. */
  readonly #files: string

  constructor(url: string) {
    this.path = findSource(url).path
    this.#connection = new Sqlite(this.path)
    this.#connection.exec("PRAGMA busy_timeout = 10000")
    const hasFiles = rowsOf(this.#connection, `SELECT 1 FROM pragma_table_info('Run') WHERE name = 'files'`).length > 0
    this.#files = hasFiles ? `"files"` : "NULL"
  }

  homeName(): string | undefined {
    return homeNameIn(this.#connection)
  }

  mark(): Mark {
    const [newest, open] = rowsOf<[number, string]>(
      this.#connection,
      `SELECT (SELECT coalesce(max("no"), 0) FROM "Run"),
        (SELECT json_group_array(json_array("no", iif("owner" IS NULL, "epoch", NULL))) FROM "Run" WHERE ${isOpen})`
    )[0]!
    return { newest, open, writtenDirectories: this.#writtenDirectories() }
  }

  /** The runs that may have been driven since, and the workspaces that they or a rollback may have written. */
  changedSince({ newest, open, writtenDirectories }: Mark) {
    const runs = rowsOf<[string, string | null]>(
      this.#connection,
      `SELECT r."id", ${this.#files} FROM "Run" r WHERE r."no" > ?1 UNION ALL
        SELECT r."id", ${this.#files} FROM json_each(?2) was CROSS JOIN "Run" r ON r."no" = was.value ->> 0
        WHERE r."epoch" IS NOT was.value ->> 1`,
      newest,
      open
    )
    const directories = [
      ...runs.flatMap(([, files]) => directoriesIn(files)),
      ...writtenDirectories,
      ...this.#writtenDirectories()
    ]
    return { runIds: runs.map(([id]) => id), directories }
  }

  /** The workspaces of open runs, as records name them. */
  directoriesInUse(): ReadonlyArray<string> {
    const sql = `SELECT ${this.#files} FROM "Run" WHERE ${isOpen} AND ${this.#files} IS NOT NULL`
    return rowsOf<[string]>(this.#connection, sql).flatMap(([files]) => directoriesIn(files))
  }

  /** Until `resume`, the engine's next commit waits. */
  pause(): void {
    this.#connection.exec("BEGIN IMMEDIATE")
  }

  get isPaused(): boolean {
    return this.#connection.inTransaction
  }

  resume(): void {
    if (this.isPaused) this.#connection.exec("ROLLBACK")
  }

  /** Copies the database on another thread. Resolves once the moment that the copy will show is fixed. */
  async beginCopy(target: string): Promise<{ readonly done: Promise<void> }> {
    writeFileSync(target, "", { flag: "wx", mode: 0o600 })
    const reader = new BackgroundSqlite(`${pathToFileURL(this.path).href}?mode=ro`, {})
    let hasEnded = false
    const copying: Promise<void> = reader.exec(
      `PRAGMA busy_timeout = 10000; VACUUM INTO '${target.replaceAll("'", "''")}'`
    )
    const done = copying.finally(() => {
      hasEnded = true
      reader.close()
    })
    done.catch(() => undefined)
    // SQLite tells of no beginning, but it cannot have written a page before it has begun to read.
    while (!hasEnded && statSync(target).size === 0) await setTimeout(2)
    return { done }
  }

  close(): void {
    this.resume()
    this.#connection.close()
  }

  #writtenDirectories(): ReadonlyArray<string> {
    return rowsOf<[string]>(this.#connection, `SELECT DISTINCT "directory" FROM "WorkspaceSpell"`).flat()
  }
}

/** Throws unless SQLite finds the file sound. Gives the count of its runs. */
export const checkCopy = (path: string): number => {
  const connection = new Sqlite(`${pathToFileURL(path).href}?mode=ro`)
  try {
    const [verdict] = rowsOf<[string]>(connection, "PRAGMA quick_check(1)")[0]!
    if (verdict !== "ok") throw new Error(`The copy of the database is damaged: ${verdict}`)
    return rowsOf<[number]>(connection, `SELECT count(*) FROM "Run"`)[0]![0]
  } finally {
    connection.close()
  }
}
