/** Copies every row of a SQLite store into an empty PostgreSQL schema, in one transaction. */
import Sqlite from "libsql"
import { dirname } from "node:path"
import pg from "pg"
import { lock } from "../database/lock.ts"
import { markMoved } from "../database/moved.ts"
import { openPostgres } from "../database/postgres/open.ts"
import { holdOnPostgres } from "../database/restore/hold.ts"
import { findRestore } from "../database/restore/sqlite.ts"
import { findSource, homeNameIn, rowsOf } from "./source.ts"
import { describeTable, isLeftBehind, type Table, tableNames } from "./tables.ts"

const batchLimit = { rows: 2_000, bytes: 8 * 1024 * 1024 }

export interface Progress {
  readonly table: string
  /** Of all tables together. */
  readonly copied: number
  readonly total: number
}

export interface Copied {
  readonly rows: number
  readonly runs: number
  /** The server, database and schema. */
  readonly target: string
  /** The directory to give the workers as `workspaces`, if any step has used one. */
  readonly workspaces: string | undefined
}

type Row = ReadonlyArray<unknown>

const sizeOf = (value: unknown) => (typeof value === "string" || value instanceof Uint8Array ? value.length : 8)

function* batchesOf(source: Sqlite.Database, { columns, source: from }: Table): Generator<ReadonlyArray<Row>> {
  const rows = source.prepare(`SELECT ${columns.map(({ name }) => `"${name}"`).join(", ")} ${from}`).raw()
  let [batch, bytes] = [[] as Array<Row>, 0]
  for (const row of rows.iterate() as Iterable<Row>) {
    for (const value of row) bytes += sizeOf(value)
    if (batch.push(row) < batchLimit.rows && bytes < batchLimit.bytes) continue
    yield batch
    ;[batch, bytes] = [[], 0]
  }
  if (batch.length > 0) yield batch
}

/** Prisma keeps a `DateTime` in PostgreSQL as UTC with no zone, and PostgreSQL would drop an offset unread. */
const convert = (value: unknown, type: string) =>
  value !== null && type.startsWith("timestamp") ? new Date(value as string | number).toISOString() : value

const insert = (target: pg.ClientBase, { name, columns }: Table, rows: ReadonlyArray<Row>) =>
  target.query(
    `INSERT INTO "${name}" (${columns.map((column) => `"${column.name}"`).join(", ")})
      SELECT * FROM unnest(${columns.map(({ type }, at) => `$${at + 1}::${type}[]`).join(", ")})`,
    columns.map(({ type }, at) => rows.map((row) => convert(row[at], type)))
  )

/** SQLite remembers the highest number that it ever gave, which may be that of a run since pruned. */
const setSequences = async (source: Sqlite.Database, target: pg.ClientBase, { name, columns }: Table) => {
  for (const { name: column, sequence } of columns) {
    if (sequence === null) continue
    const [highest] = rowsOf<[number]>(
      source,
      `SELECT max(coalesce(max("${column}"), 0), coalesce((SELECT seq FROM sqlite_sequence WHERE name = ?), 0)) FROM "${name}"`,
      name
    )[0]!
    await target.query(`ALTER SEQUENCE ${sequence} RESTART WITH ${highest + 1}`)
  }
}

/** A worker that starts meanwhile waits for the copy, and one that is running has a row. */
const claimEmpty = async (target: pg.ClientBase, tables: ReadonlyArray<Table>, targetName: string) => {
  const refuseRows = async () => {
    for (const { name } of tables) {
      if ((await target.query(`SELECT 1 FROM "${name}" LIMIT 1`)).rowCount === 0) continue
      throw new Error(
        `The database ${targetName} is not empty (it has rows in ${name}), and was left as it is. Name a new schema with ?schema=NAME.`
      )
    }
  }
  // The first look spares a fleet that is at work from the lock.
  await refuseRows()
  await target.query(`LOCK ${tables.map(({ name }) => `"${name}"`).join(", ")} IN ACCESS EXCLUSIVE MODE`)
  await refuseRows()
}

/** Begins a transaction on the target, and leaves it open. */
export const fill = async (
  source: Sqlite.Database,
  target: pg.ClientBase,
  name: string,
  report: (at: Progress) => void
) => {
  await target.query("BEGIN; SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL statement_timeout = 0")
  const all: Array<Table> = []
  for (const table of tableNames(source)) all.push(await describeTable(source, target, table))
  await claimEmpty(target, all, name)

  const tables = all.filter((table) => !isLeftBehind(table.name))
  const counts = new Map(
    tables.map((table) => [table.name, rowsOf<[number]>(source, `SELECT count(*) ${table.source}`)[0]![0]])
  )
  const total = [...counts.values()].reduce((sum, count) => sum + count, 0)
  let copied = 0
  for (const table of tables) {
    for (const rows of batchesOf(source, table)) {
      copied += (await insert(target, table, rows)).rowCount ?? 0
      report({ table: table.name, copied, total })
    }
    await setSequences(source, target, table)
    // Without statistics the first workers would plan their statements for empty tables.
    if (counts.get(table.name)! > 0) await target.query(`ANALYZE "${table.name}"`)
  }
  if (copied !== total) throw new Error(`The source has ${total} rows, but the target took ${copied}.`)
  return { rows: total, runs: counts.get("Run")! }
}

/** It holds the source's lock throughout, and changes nothing in the source. The target gets all of the rows or none. */
export const copyToPostgres = async (from: string, to: string, report: (at: Progress) => void): Promise<Copied> => {
  const { path, isUpToDate } = findSource(from)
  const unlock = lock(path)
  let source: Sqlite.Database | undefined
  try {
    if (!isUpToDate)
      throw new Error(`The database ${path} is from an earlier version. Start and stop Signalbox on it first.`)
    source = new Sqlite(path)
    // One moment of it, whatever `signalbox admin-link` writes meanwhile.
    source.exec("PRAGMA busy_timeout = 5000; PRAGMA query_only = ON; BEGIN")
    const { client, server } = await openPostgres(to, "serve")
    await client.$disconnect()
    const target = new pg.Client(server.config)
    // A connection that breaks also fails the statement in hand, which is reported.
    target.on("error", () => undefined)
    await target.connect()
    try {
      const counts = await fill(source, target, server.name, report)
      // The source may be a backup on which Signalbox has not started yet.
      const evidence = findRestore(source, path)
      if (evidence !== undefined) await holdOnPostgres(target, evidence, Date.now())
      // First, since a commit that seems to fail may have been written.
      markMoved(path, server.name)
      await target.query("COMMIT")
      return { ...counts, target: server.name, workspaces: homeNameIn(source) && dirname(path) }
    } finally {
      await target.end()
    }
  } finally {
    if (source?.inTransaction) source.exec("ROLLBACK")
    source?.close()
    unlock()
  }
}
