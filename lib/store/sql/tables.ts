/** Many rows in one statement. They are sent as one JSON parameter, which costs a tenth of what `createMany` does. */
import { either, fixed, type Fragment, raw, sql, storable } from "./fragments.ts"

type ColumnType = "bigint" | "float8" | "text" | "boolean"

/** `index` is the column's place in each row. Without one, the elements are plain values and not rows. */
type JsonColumn = readonly [name: string, ColumnType, index?: number]

/** Reads a JSON array as a table. Its column `place` counts the rows from 1. */
const jsonTable = (json: Fragment, columns: ReadonlyArray<JsonColumn>): Fragment => {
  const sqlite = columns.map(([name, , index]) => `value${index === undefined ? "" : ` ->> ${index}`} AS "${name}"`)
  const postgres = columns.map(
    ([name, type, index]) => `(value ${index === undefined ? "#>> '{}'" : `->> ${index}`})::${type} AS "${name}"`
  )
  return either(
    fixed`(SELECT key + 1 AS place, ${sqlite.join(", ")} FROM json_each(${json}))`,
    fixed`(SELECT ordinality AS place, ${postgres.join(", ")}
      FROM jsonb_array_elements(${json}::jsonb) WITH ORDINALITY)`
  )
}

// For statements that are put together for each call, and hold their values.

export const tableOf = <Column extends string>(
  types: Record<Column, ColumnType>,
  rows: ReadonlyArray<Partial<Record<NoInfer<Column>, unknown>>>
): Fragment => {
  const names = Object.keys(types) as Array<Column>
  const json = JSON.stringify(rows.map((row) => names.map((name) => storable(row[name]))))
  return jsonTable(
    sql`${json}`,
    names.map((name, index) => [name, types[name], index])
  )
}

/** Tables with the columns `value` and `place`. */
export const numbers = (values: ReadonlyArray<number>): Fragment =>
  jsonTable(sql`${JSON.stringify(values)}`, [["value", "bigint"]])
export const texts = (values: ReadonlyArray<string>): Fragment =>
  jsonTable(sql`${JSON.stringify(values.map(storable))}`, [["value", "text"]])

/** The right side of an `IN`, for one of those. */
export const among = (table: Fragment): Fragment => sql`(SELECT value FROM ${table} AS listed)`

// For prepared statements, which get their values when they run. Their rows are the parameter `?1`.

/** PostgreSQL needs a type for each column, and the names of ours tell it. */
const typeOf = (column: string): ColumnType => {
  if (/(^at|At)$/.test(column)) return "float8"
  if (/^(begins|attached|is[A-Z]\w+)$/.test(column)) return "boolean"
  return /(No|Rank|[eE]poch|[rR]ound|^seq|^wakes|^waitId)$/.test(column) ? "bigint" : "text"
}

/** The rows in a parameter, as a table with these columns. */
export const rowsIn = (parameter: number, columns: ReadonlyArray<string>): Fragment =>
  jsonTable(
    raw(`?${parameter}`),
    columns.map((name, index) => [name, typeOf(name), index])
  )

/** Begins a statement, and names its rows `given`. */
export const given = (...columns: ReadonlyArray<string>): Fragment =>
  fixed`WITH given AS MATERIALIZED ${rowsIn(1, columns)}`

/** Selects the numbers of a statement that is given numbers in place of rows. */
export const listed = either(
  "SELECT value FROM json_each(?1)",
  "SELECT value::bigint FROM jsonb_array_elements(?1::jsonb)"
)

/** One of those numbers. */
export const numberAt = (index: number): Fragment => either(`(?1 ->> ${index})`, `(?1::jsonb -> ${index})::bigint`)

/** A parameter that holds one value, for the column of this name. */
export const bound = (parameter: number, column: string): Fragment =>
  either(`?${parameter}`, `?${parameter}::${typeOf(column)}`)
