/**
 * Statements whose text is made once, so that the database keeps them prepared. They bypass Prisma's client where they
 * can.
 */
import { isPostgres } from "../database/dialect.ts"
import { directOf, type Sql } from "../database/direct.ts"
import { type Fixed, fixed, formFor, type Fragment, storable } from "./fragments.ts"

export type { Sql }

/** A truth value comes back as 0 or 1 from SQLite. */
export type Truth = boolean | number

/** SQLite gives an integer expression as a bigint. Every one of ours is a safe number. */
const withNumbers = (row: Record<string, unknown>) => {
  for (const column in row) if (typeof row[column] === "bigint") row[column] = Number(row[column])
  return row
}

const unfitForJsonb = /\\u(0000|d[89a-f])/

/**
 * `jsonb` refuses NUL and lone surrogates. Stored values escape theirs, so this changes only a name, such as a fault's.
 */
export const forJsonb = (rows: ReadonlyArray<unknown>): string => {
  const text = JSON.stringify(rows)
  return unfitForJsonb.test(text) ? JSON.stringify(rows, (_, value: unknown) => storable(value)) : text
}

const textOf = ({ strings, values }: Fragment): string => {
  if (values.length > 0) throw new Error("A prepared statement holds no values. Write ?1, ?2 and so on in their place.")
  return strings.join("")
}

export class Prepared {
  readonly sqlite: string
  readonly postgres: string

  constructor(statement: Fragment) {
    this.sqlite = textOf(formFor("sqlite", statement))
    this.postgres = textOf(formFor("postgres", statement)).replaceAll(/\?(?=\d)/g, "$$")
  }

  /** `rows` is sent as JSON in `?1`, and `more` as `?2` and so on. With no rows, nothing is sent. */
  async query<Row>(sql: Sql, rows: ReadonlyArray<unknown>, ...more: ReadonlyArray<unknown>): Promise<Array<Row>> {
    if (rows.length === 0) return []
    const way = directOf(sql) ?? sql
    if (isPostgres(way)) return way.$queryRawUnsafe<Array<Row>>(this.postgres, forJsonb(rows), ...more)
    const result = await way.$queryRawUnsafe<Array<Record<string, unknown>>>(this.sqlite, JSON.stringify(rows), ...more)
    return result.map(withNumbers) as Array<Row>
  }

  /** Sends each value as a parameter, and gives the count of the rows that were written. */
  execute(sql: Sql, values: ReadonlyArray<unknown>): Promise<number> {
    const way = directOf(sql) ?? sql
    return way.$executeRawUnsafe(isPostgres(way) ? this.postgres : this.sqlite, ...values)
  }
}

/** Use it as a module loads, and write parameters as `?1`, `?2` and so on. Like `fixed`, it takes strings as SQL. */
export const prepared = (strings: ReadonlyArray<string>, ...parts: ReadonlyArray<Fixed>): Prepared =>
  new Prepared(fixed(strings, ...parts))
