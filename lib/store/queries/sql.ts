/** Statements that are written once for both databases. Where the two differ, a statement holds both forms. */
import type { Transaction } from "../database/Database.ts"
import { isPostgres } from "../database/dialect.ts"
import { Prisma } from "../generated/sqlite/client.ts"

export type Sql = Prisma.Sql
export const { sql, raw, join, empty } = Prisma

class Forms {
  constructor(
    readonly sqlite: Sql,
    readonly postgres: Sql
  ) {}
}

export const either = (sqlite: Sql, postgres: Sql): Sql => sql`${new Forms(sqlite, postgres)}`

/** SQLite cuts text at a NUL, and PostgreSQL refuses it. Mended, it is the same on both. */
const mend = (value: unknown) => (typeof value === "string" ? value.replaceAll(/[\0\p{Cs}]/gu, "\ufffd") : value)

const formFor = (dialect: keyof Forms, { strings, values }: Sql): Sql =>
  sql(strings, ...values.map((value) => (value instanceof Forms ? formFor(dialect, value[dialect]) : mend(value))))

const fit = (client: Transaction, statement: Sql) => formFor(isPostgres(client) ? "postgres" : "sqlite", statement)

/** Gives the count of the rows that it changed. */
export const execute = (client: Transaction, statement: Sql): Promise<number> =>
  client.$executeRaw(fit(client, statement))

/** A statement's rows as the driver gives them, which suits few rows and large values. */
export const select = <Row>(client: Transaction, statement: Sql): Promise<Array<Row>> =>
  client.$queryRaw<Array<Row>>(fit(client, statement))

/** SQLite's driver binds every number as a float, and PostgreSQL would take it for the column's type, which may be narrow. */
export const integer = (value: number): Sql => sql`CAST(${Math.trunc(value)} AS BIGINT)`

export const real = (value: number): Sql => sql`CAST(${value} AS DOUBLE PRECISION)`

/** Holds SQLite to an index. PostgreSQL has statistics to choose by. */
export const indexedBy = (index: string): Sql => either(raw(`INDEXED BY "${index}"`), empty)

/** Keeps SQLite from using an index for this column. */
export const unindexed = (column: string): Sql => either(raw(`+${column}`), raw(column))

/**
 * A join that looks up the rows of `table` for each row on its left. PostgreSQL cannot tell how few rows a JSON
 * parameter has, and without the OFFSET might read the whole table.
 */
export const lookUp = (table: string, alias: string, on: Sql): Sql => {
  const named = raw(`"${table}" ${alias}`)
  return either(
    sql`CROSS JOIN ${named} ON ${on}`,
    sql`CROSS JOIN LATERAL (SELECT * FROM ${named} WHERE ${on} OFFSET 0) ${raw(alias)}`
  )
}

/** Whether there is such a row, looked up in the same way. */
export const exists = (table: Sql, where: Sql): Sql =>
  sql`EXISTS (SELECT 1 FROM ${table} WHERE ${where} ${either(empty, sql`OFFSET 0`)})`

export const least = either(sql`min`, sql`LEAST`)
export const greatest = either(sql`max`, sql`GREATEST`)

type ColumnType = "bigint" | "float8" | "text"

const elements = (columns: ReadonlyArray<readonly [name: string, path: string, ColumnType]>, json: string) => {
  const sqlite = columns.map(([name, path]) => `value${path && ` ->> ${path}`} AS "${name}"`)
  const postgres = columns.map(([name, path, type]) => `(value #>> '{${path}}')::${type} AS "${name}"`)
  return either(
    sql`(SELECT key AS place, ${raw(sqlite.join(", "))} FROM json_each(${json}))`,
    sql`(SELECT ordinality - 1 AS place, ${raw(postgres.join(", "))}
      FROM jsonb_array_elements(${json}::jsonb) WITH ORDINALITY)`
  )
}

/** A table of these rows, sent as one parameter. Its column `place` counts them from 0. */
export const tableOf = <Column extends string>(
  types: Record<Column, ColumnType>,
  rows: ReadonlyArray<Partial<Record<NoInfer<Column>, unknown>>>
): Sql => {
  const names = Object.keys(types) as Array<Column>
  const columns = names.map((name, at) => [name, String(at), types[name]] as const)
  return elements(columns, JSON.stringify(rows.map((row) => names.map((name) => mend(row[name])))))
}

/** Tables with the columns `value` and `place`. */
export const numbers = (values: ReadonlyArray<number>): Sql =>
  elements([["value", "", "bigint"]], JSON.stringify(values))
export const texts = (values: ReadonlyArray<string>): Sql =>
  elements([["value", "", "text"]], JSON.stringify(values.map(mend)))

/** The right side of an `IN`. */
export const among = (table: Sql): Sql => sql`(SELECT value FROM ${table} AS listed)`

export const jsonArray = either(sql`json_array`, sql`json_build_array`)
export const jsonObject = either(sql`json_object`, sql`json_build_object`)

/** A JSON array with `value` for each of a statement's rows, in their order. */
export const jsonList = (value: Sql, statement: Sql): Sql =>
  either(
    sql`json((SELECT json_group_array(${value}) FROM (${statement})))`,
    sql`(SELECT coalesce(json_agg(${value}), '[]') FROM (${statement}) AS found)`
  )

export const jsonRows = (columns: ReadonlyArray<string>, statement: Sql): Sql =>
  jsonList(sql`${jsonObject}(${raw(columns.map((column) => `'${column}', "${column}"`).join(", "))})`, statement)

/** The JSON in a column, or null if it is damaged. */
export const jsonIn = (column: string): Sql =>
  either(raw(`iif(json_valid(${column}), ${column}, NULL)`), raw(`readable_json(${column})`))

/** Runs a statement whose one value is JSON or a number. */
export const selectJson = async <A>(client: Transaction, value: Sql): Promise<A> => {
  const [row] = await select<{ json: string }>(client, sql`SELECT CAST(${value} AS TEXT) AS "json"`)
  return JSON.parse(row!.json) as A
}

/** The named columns of a statement's rows. They come as one JSON text, at a fraction of the driver's cost a row. */
export const selectRows = <Row>(client: Transaction, columns: ReadonlyArray<keyof Row & string>, statement: Sql) =>
  selectJson<Array<Row>>(client, jsonRows(columns, statement))

export const selectColumn = <Value>(client: Transaction, column: string, statement: Sql) =>
  selectJson<Array<Value>>(client, jsonList(raw(`"${column}"`), statement))

/** Whether `text` holds `part` in either case. Neither database knows the cases of more than ASCII by itself. */
export const holdsInAnyCase = (text: Sql, part: string): Sql => {
  const pattern = (literal: (character: string) => string) =>
    part.replaceAll(/./gsu, (character) => {
      const cases = [character, character.toLowerCase(), character.toUpperCase()]
      const forms = new Set(cases.filter((form) => form.length === character.length))
      return forms.size > 1 ? `[${[...forms].join("")}]` : literal(character)
    })
  return either(
    sql`${text} GLOB ${`*${pattern((character) => character.replace(/[*?[]/, "[$&]"))}*`}`,
    sql`${text} ~ ${`(?:)${pattern((character) => character.replace(/[$()*+.?[\\\]^{|}]/, "\\$&"))}`}`
  )
}
