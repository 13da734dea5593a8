/**
 * Many rows in one statement: they go in as one JSON parameter, which costs a tenth of what `createMany` does.
 * A statement is written once, with `?1`, `?2` and so on, and takes the parts that differ from a dialect.
 */
import { isPostgres } from "../database/dialect.ts"
import { directOf, type Sql } from "../database/direct.ts"

export type { Sql }

export interface Dialect {
  /** A table `given` with these columns and the row's `position`, read from the first parameter. */
  readonly given: (...columns: ReadonlyArray<string>) => string
  /** The same for a statement that reads each row once, where making the table would only cost time. */
  readonly givenOnce: (...columns: ReadonlyArray<string>) => string
  /** Another such table, with this name and from this parameter. */
  readonly alsoGiven: (name: string, parameter: number, ...columns: ReadonlyArray<string>) => string
  /** A parameter of its own, for the column of this name. */
  readonly bound: (parameter: number, column: string) => string
  /** Selects the numbers in the first parameter. */
  readonly listed: string
  /** Follows a column: it is one of the numbers that a query selects. */
  readonly isAmong: (query: string) => string
  /** One of the numbers in the first parameter. */
  readonly number: (position: number) => string
  /** A join whose left side is the few rows that lead to the rest. */
  readonly join: string
  /** Joins, as `e`, the first journal entry that a `WHERE ... ORDER BY ...` finds for each row on the left. */
  readonly joinFirstEntry: (search: string) => string
  /** Goes before a text column whose index would be a poor way in. */
  readonly unindexed: string
  /** What only a database with other writers needs. */
  readonly ifShared: (text: string) => string
}

const tablesOf = (select: (parameter: number, columns: ReadonlyArray<string>) => string) =>
  ({
    given: (...columns) => `WITH given AS MATERIALIZED (${select(1, columns)})`,
    givenOnce: (...columns) => `WITH given AS NOT MATERIALIZED (${select(1, columns)})`,
    alsoGiven: (name, parameter, ...columns) => `${name} AS MATERIALIZED (${select(parameter, columns)})`
  }) satisfies Partial<Dialect>

const sqlite: Dialect = {
  ...tablesOf((parameter, columns) => {
    const values = columns.map((column, position) => `value ->> ${position} AS "${column}"`)
    return `SELECT key AS position, ${values.join(", ")} FROM json_each(?${parameter})`
  }),
  bound: (parameter) => `?${parameter}`,
  listed: "SELECT value FROM json_each(?1)",
  isAmong: (query) => `IN (${query})`,
  number: (position) => `(?1 ->> ${position})`,
  join: "CROSS JOIN",
  joinFirstEntry: (search) => `CROSS JOIN "Entry" e
    ON (e."runNo", e."round", e."seq") = (SELECT "runNo", "round", "seq" FROM "Entry" ${search} LIMIT 1)`,
  unindexed: "+",
  ifShared: () => ""
}

/** PostgreSQL needs a type for each column, and ours say it in their names. */
const typeOf = (column: string) => {
  if (/(^at|At)$/.test(column)) return "float8"
  if (/^(begins|attached|is[A-Z]\w+)$/.test(column)) return "boolean"
  return /(No|Rank|[eE]poch|[rR]ound|^seq|^wakes|^waitId)$/.test(column) ? "bigint" : "text"
}

const postgres: Dialect = {
  ...tablesOf((parameter, columns) => {
    const values = columns.map((column, position) => `(value ->> ${position})::${typeOf(column)} AS "${column}"`)
    return `SELECT position, ${values.join(", ")}
      FROM jsonb_array_elements(?${parameter}::jsonb) WITH ORDINALITY AS element (value, position)`
  }),
  bound: (parameter, column) => `?${parameter}::${typeOf(column)}`,
  listed: "SELECT value::bigint FROM jsonb_array_elements(?1::jsonb)",
  isAmong: (query) => `= ANY (ARRAY(${query}))`,
  number: (position) => `(?1::jsonb -> ${position})::bigint`,
  join: "JOIN",
  joinFirstEntry: (search) => `CROSS JOIN LATERAL (SELECT * FROM "Entry" ${search} LIMIT 1) e`,
  unindexed: "'' || ",
  ifShared: (text) => text
}

export interface Statement {
  readonly sqlite: string
  readonly postgres: string
}

export const statement = (write: (dialect: Dialect) => string): Statement => ({
  sqlite: write(sqlite),
  postgres: write(postgres).replaceAll(/\?(?=\d)/g, "$$")
})

export const ended = "('completed', 'failed', 'cancelled')"

/** SQLite gives an integer expression as a bigint. Every one of ours is a safe number. */
const withNumbers = (row: Record<string, unknown>) => {
  for (const column in row) if (typeof row[column] === "bigint") row[column] = Number(row[column])
  return row
}

const unfitForJsonb = /\\u(0000|d[89a-f])/

/** `jsonb` refuses NUL and lone surrogates. Values escape theirs, so only a name, such as a fault's, is touched. */
export const forJsonb = (rows: ReadonlyArray<unknown>): string => {
  const text = JSON.stringify(rows)
  if (!unfitForJsonb.test(text)) return text
  return JSON.stringify(rows, (_, value: unknown) =>
    typeof value === "string" ? value.toWellFormed().replaceAll("\0", "\ufffd") : value
  )
}

/** A truth value comes back as 0 or 1 from SQLite. */
export type Truth = boolean | number

/** Runs a statement for these rows, unless there are none. */
export const query = async <Row>(
  sql: Sql,
  texts: Statement,
  rows: ReadonlyArray<unknown>,
  ...more: ReadonlyArray<unknown>
): Promise<Array<Row>> => {
  if (rows.length === 0) return []
  const way = directOf(sql) ?? sql
  if (isPostgres(way)) return way.$queryRawUnsafe<Array<Row>>(texts.postgres, forJsonb(rows), ...more)
  const result = await way.$queryRawUnsafe<Array<Record<string, unknown>>>(texts.sqlite, JSON.stringify(rows), ...more)
  return result.map(withNumbers) as Array<Row>
}

/** Like `query`, but gives the count of the rows that it wrote. */
export const execute = (sql: Sql, texts: Statement, rows: ReadonlyArray<unknown>): Promise<number> => {
  const way = directOf(sql) ?? sql
  return isPostgres(way)
    ? way.$executeRawUnsafe(texts.postgres, forJsonb(rows))
    : way.$executeRawUnsafe(texts.sqlite, JSON.stringify(rows))
}

/** Like `execute`, for a statement whose values are each `bound`. */
export const executeBound = (sql: Sql, texts: Statement, values: ReadonlyArray<unknown>): Promise<number> => {
  const way = directOf(sql) ?? sql
  return way.$executeRawUnsafe(isPostgres(way) ? texts.postgres : texts.sqlite, ...values)
}
