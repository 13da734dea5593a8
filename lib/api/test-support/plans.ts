/** How the database goes about the statements that some requests make. */
import Sqlite from "libsql"
import pg from "pg"
import { vi } from "vitest"
import { Statements } from "../../store/database/Statements.ts"
import { onPostgres } from "../../store/database/test-support/postgres.ts"

const record = async (requests) => {
  const spy = onPostgres ? vi.spyOn(pg.Client.prototype, "query") : vi.spyOn(Statements.prototype, "run")
  await requests()
  const calls = [...spy.mock.calls]
  vi.restoreAllMocks()
  return calls.map(([call, values]) => ({ sql: call.sql ?? call.text, args: call.args ?? call.values ?? values ?? [] }))
}

/** libsql leaves an EXPLAIN open, which would keep the server's connection from its last checkpoint. */
const explainOnSqlite = async (database, reads) => {
  const [{ file }] = await database.$queryRawUnsafe("SELECT file FROM pragma_database_list")
  const connection = new Sqlite(file)
  const statements = new Statements(connection)
  const plans = reads.map(({ sql, args }) => statements.run({ sql: `EXPLAIN QUERY PLAN ${sql}`, args }))
  connection.close()
  return plans.flatMap(({ rows }) => rows.map((row) => row.at(-1)))
}

/** The lines of the plan of each read. */
export const plansOf = async (database, requests) => {
  const reads = (await record(requests)).filter(({ sql }) =>
    /^\s*(SELECT|WITH (?![^]*\b(INSERT|UPDATE|DELETE)\b))/.test(sql)
  )
  // PostgreSQL's plan depends on the arguments too.
  const distinct = new Map(reads.map((read) => [onPostgres ? JSON.stringify(read) : read.sql, read]))
  if (!onPostgres) return explainOnSqlite(database, [...distinct.values()])
  const lines = []
  for (const { sql, args } of distinct.values()) {
    const plan = await database.$queryRawUnsafe(`EXPLAIN ${sql}`, ...args)
    lines.push(...plan.map((row) => row["QUERY PLAN"]))
  }
  return lines
}
