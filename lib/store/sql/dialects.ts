/** What SQLite and PostgreSQL write differently, and the hints that keep their planners on the right index. */
import { either, empty, type Fixed, fixed, type Fragment, raw, sql } from "./fragments.ts"

/** A part that only PostgreSQL needs, such as a lock against other writers. */
export const ifPostgres = (part: Fixed): Fragment => either("", part)

/**
 * SQLite's driver binds every number as a float, and PostgreSQL would take it for the column's type, which may be
 * narrow.
 */
export const integer = (value: number): Fragment => sql`CAST(${Math.trunc(value)} AS BIGINT)`

export const real = (value: number): Fragment => sql`CAST(${value} AS DOUBLE PRECISION)`

/** Holds SQLite to an index. PostgreSQL has statistics to choose by. */
export const indexedBy = (index: string): Fragment => either(raw(`INDEXED BY "${index}"`), empty)

/** Goes before a text column whose index would be a poor way to find the rows. */
export const unindexed = either("+", "'' || ")

/** The same for SQLite alone, where PostgreSQL chooses well by itself. */
export const unindexedOnSqlite = either("+", "")

/** A join whose left side is the few rows that lead to the rest. SQLite keeps the order of a CROSS JOIN. */
export const joinFromFew = either("CROSS JOIN", "JOIN")

/** Goes after a column: it is one of the numbers that `query` selects. */
export const isAmong = (query: Fixed): Fragment => either(fixed`IN (${query})`, fixed`= ANY (ARRAY(${query}))`)

/**
 * A join that looks up the rows of `table` for each row on its left. PostgreSQL cannot tell how few rows a JSON
 * parameter has, and without the OFFSET might read the whole table.
 */
export const lookUp = (table: string, alias: string, on: Fragment): Fragment => {
  const named = raw(`"${table}" ${alias}`)
  return either(
    sql`CROSS JOIN ${named} ON ${on}`,
    sql`CROSS JOIN LATERAL (SELECT * FROM ${named} WHERE ${on} OFFSET 0) ${raw(alias)}`
  )
}

/** Whether there is such a row, looked up in the same way. */
export const exists = (table: Fragment, where: Fragment): Fragment =>
  sql`EXISTS (SELECT 1 FROM ${table} WHERE ${where} ${ifPostgres("OFFSET 0")})`

export const least = either(sql`min`, sql`LEAST`)
export const greatest = either(sql`max`, sql`GREATEST`)

export const jsonArray = either(sql`json_array`, sql`json_build_array`)
export const jsonObject = either(sql`json_object`, sql`json_build_object`)

/** A JSON array with `value` for each of a statement's rows, in their order. */
export const jsonList = (value: Fragment, statement: Fragment): Fragment =>
  either(
    sql`json((SELECT json_group_array(${value}) FROM (${statement})))`,
    sql`(SELECT coalesce(json_agg(${value}), '[]') FROM (${statement}) AS found)`
  )

export const jsonRows = (columns: ReadonlyArray<string>, statement: Fragment): Fragment =>
  jsonList(sql`${jsonObject}(${raw(columns.map((column) => `'${column}', "${column}"`).join(", "))})`, statement)

/** The JSON in a column, or null if it is damaged. */
export const jsonIn = (column: string): Fragment =>
  either(raw(`iif(json_valid(${column}), ${column}, NULL)`), raw(`readable_json(${column})`))

/** Whether `text` holds `part` in either case. Neither database knows the cases of more than ASCII by itself. */
export const holdsInAnyCase = (text: Fragment, part: string): Fragment => {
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
