/** The indexes that can offer runs for a search to try. */
import { type Fragment, integer, join, raw, sql } from "../sql/index.ts"

/** The first `limit` run numbers from `low` to `high`, or the last. */
export interface Slice {
  readonly low: number
  readonly high: number
  readonly descending: boolean
  readonly limit: number
}

/** Reads one index in order of run number, as the column `no`. It offers every run that matches, and maybe others. */
export type Source = (slice: Slice) => Fragment

const tail = (column: string, { descending, limit }: Slice) =>
  sql`ORDER BY ${raw(column)} ${raw(descending ? "DESC" : "ASC")} LIMIT ${integer(limit)}`

export const source =
  (table: Fragment, column: string, where: Fragment, select = "SELECT"): Source =>
  (slice) =>
    sql`${raw(select)} ${raw(column)} AS "no" FROM ${table}
      WHERE ${where} AND ${raw(column)} BETWEEN ${integer(slice.low)} AND ${integer(slice.high)} ${tail(column, slice)}`

export const union = (sources: ReadonlyArray<Source>): Source =>
  sources.length === 1
    ? sources[0]!
    : (slice) => {
        const parts = sources.map((part) => sql`SELECT "no" FROM (${part(slice)}) AS part`)
        return sql`${join(parts, " UNION ")} ${tail('"no"', slice)}`
      }
