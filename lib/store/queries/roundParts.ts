/** A round may have 100,000 items. These tables hold a part of its rows, and each is found by an index. */
import type { ItemPlace } from "../loops/model.ts"
import { type Fragment, integer, lookUp, numbers, sql } from "../sql/index.ts"

type Table = "Entry" | "Wait"

/** The rounds `from` to `to` of a run. */
export interface Rounds {
  readonly runNo: number
  readonly from: number
  readonly to: number
}

export const oneRound = (runNo: number, round: number): Rounds => ({ runNo, from: round, to: round })

const inEachRound = (table: Table, { runNo, from, to }: Rounds, condition: Fragment) =>
  sql`SELECT x.* FROM (WITH RECURSIVE counted (n) AS (
      SELECT ${integer(from)} UNION ALL SELECT n + 1 FROM counted WHERE n < ${integer(to)}) SELECT n FROM counted) AS r
    ${lookUp(table, "x", sql`x."runNo" = ${runNo} AND x.round = r.n AND ${condition}`)}`

/** The entries that belong to no item, but for an `end` that follows a loop. */
export const entriesOutsideItems = (rounds: Rounds): Fragment => {
  const firstLoop = sql`SELECT seq FROM "Entry" WHERE "runNo" = ${rounds.runNo} AND round = r.n AND "loopNo" = 0
    ORDER BY "itemNo", seq LIMIT 1`
  return sql`(${inEachRound("Entry", rounds, sql`x.seq < COALESCE((${firstLoop}), ${integer(Number.MAX_SAFE_INTEGER)})`)}
    UNION ALL ${inEachRound("Entry", rounds, sql`x."loopNo" = 0 AND x."itemNo" = 0`)})`
}

/** The waits that belong to no item, or that several share. */
export const waitsOutsideItems = (rounds: Rounds): Fragment =>
  sql`(${inEachRound("Wait", rounds, sql`x."loopNo" IS NULL AND x."itemNo" IS NULL`)})`

/** The rows of some items of one loop, without those of the loops in them. */
export const rowsOfItems = (
  table: Table,
  { runNo, from: round }: Rounds,
  loopNo: number,
  indexes: ReadonlyArray<number>
): Fragment => {
  const ofItem = sql`x."runNo" = ${runNo} AND x.round = ${integer(round)} AND x."loopNo" = ${integer(loopNo)} AND x."itemNo" = i.value`
  return sql`(SELECT x.* FROM ${numbers(indexes)} AS i ${lookUp(table, "x", ofItem)})`
}

/** The entries of one item, or without one those outside every item. */
export const entriesAt = (rounds: Rounds, item: ItemPlace | undefined): Fragment =>
  item ? rowsOfItems("Entry", rounds, item.loopNo, [item.itemNo]) : entriesOutsideItems(rounds)

/** The waits outside every item, and those of `item`. */
export const waitsSeenFrom = (rounds: Rounds, item: ItemPlace | undefined): Fragment =>
  item
    ? sql`(SELECT * FROM ${waitsOutsideItems(rounds)} AS shared
        UNION ALL SELECT * FROM ${rowsOfItems("Wait", rounds, item.loopNo, [item.itemNo])} AS own)`
    : waitsOutsideItems(rounds)
