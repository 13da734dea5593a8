/**
 * Runs statements for Prisma's libsql adapter. The stock client prepares each one anew and makes an object of each row,
 * which the adapter turns back into an array. That costs more than running most of ours.
 */
import type Sqlite from "libsql"

export interface Query {
  readonly sql: string
  readonly args: ReadonlyArray<unknown>
}

export interface Result {
  readonly columns: ReadonlyArray<string>
  readonly columnTypes: ReadonlyArray<string>
  readonly rows: ReadonlyArray<ReadonlyArray<unknown>>
  readonly rowsAffected: number
}

const mostStatements = 200
/** A statement holds on to its last arguments. */
const mostRetainedChars = 1_000_000

const isLarge = (value: unknown) => typeof value === "string" && value.length > mostRetainedChars

const toParameter = (value: unknown) => {
  if (value === undefined || (typeof value === "number" && !Number.isFinite(value))) {
    throw new TypeError(`${value} cannot be given to the database`)
  }
  return typeof value === "boolean" ? Number(value) : value
}

/** The adapter knows bytes only as an ArrayBuffer. */
const withArrayBuffers = (row: Array<unknown>) => {
  for (let column = 0; column < row.length; column++) {
    const value = row[column]
    if (Buffer.isBuffer(value)) row[column] = value.buffer
  }
  return row
}

const prepare = (connection: Sqlite.Database, sql: string): ((parameters: Array<unknown>) => Result) => {
  const statement = connection.prepare(sql)
  const described = statement.columns()
  const [columns, columnTypes] = [described.map(({ name }) => name), described.map(({ type }) => type ?? "")]
  if (columns.length === 0) {
    return (parameters) => ({ columns, columnTypes, rows: [], rowsAffected: statement.run(parameters).changes })
  }
  statement.raw(true)
  return (parameters) => {
    const rows = (statement.all(parameters) as Array<Array<unknown>>).map(withArrayBuffers)
    return { columns, columnTypes, rows, rowsAffected: 0 }
  }
}

export class Statements {
  /** The one that was used longest ago comes first. */
  readonly #prepared = new Map<string, ReturnType<typeof prepare>>()

  constructor(readonly connection: Sqlite.Database) {}

  run({ sql, args }: Query): Result {
    const prepared = this.#prepared
    const run = prepared.get(sql) ?? prepare(this.connection, sql)
    prepared.delete(sql)
    const result = run(args.map(toParameter))
    if (!args.some(isLarge)) prepared.set(sql, run)
    if (prepared.size > mostStatements) prepared.delete(prepared.keys().next().value!)
    return result
  }
}
