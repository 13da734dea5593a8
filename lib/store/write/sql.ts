/** Many rows in one statement: they go in as one JSON parameter, which costs a tenth of what `createMany` does. */
import type { Transaction } from "../database/Database.ts"

export type Sql = Pick<Transaction, "$queryRawUnsafe">

/** A table `given` with these columns and the row's `position`, read from the statement's first parameter. */
export const given = (...columns: ReadonlyArray<string>): string =>
  `WITH given AS MATERIALIZED (SELECT key AS position, ${columns
    .map((column, position) => `value ->> ${position} AS "${column}"`)
    .join(", ")} FROM json_each(?1))`

/** The values in the statement's first parameter. */
export const listed = "(SELECT value FROM json_each(?1))"

export const ended = "('completed', 'failed', 'cancelled')"

/** SQLite gives an integer expression as a bigint. Every one of ours is a safe number. */
const withNumbers = (row: Record<string, unknown>) => {
  for (const column in row) if (typeof row[column] === "bigint") row[column] = Number(row[column])
  return row
}

export const query = async <Row>(
  sql: Sql,
  statement: string,
  rows: ReadonlyArray<unknown>,
  ...more: ReadonlyArray<unknown>
): Promise<Array<Row>> => {
  if (rows.length === 0) return []
  const result = await sql.$queryRawUnsafe<Array<Record<string, unknown>>>(statement, JSON.stringify(rows), ...more)
  return result.map(withNumbers) as Array<Row>
}
