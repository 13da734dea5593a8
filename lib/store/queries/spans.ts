/** The rows behind a run's timeline, a page at a time. */
import { builtInActions } from "../../plan/stepKind.ts"
import type { ItemPlace } from "../loops/model.ts"
import {
  either,
  type Fragment,
  integer,
  jsonArray,
  jsonRows,
  real,
  selectJson,
  sql,
  unindexedOnSqlite
} from "../sql/index.ts"
import { attemptKinds, field } from "./journal.ts"
import { query } from "./query.ts"
import { isOwnEntry } from "./retryLinks.ts"
import { entriesOutsideItems, type Rounds, rowsOfItems, waitsOutsideItems } from "./roundParts.ts"

/** A span's place: its start, then its round, then the first entry of an attempt or the negated id of a wait. */
export type SpanMark = readonly [number, number, number]

/** The latest entry of an attempt, the entry that begins a loop, or a wait. */
export interface SpanRow {
  readonly startedAt: number
  readonly round: number
  readonly tie: number
  readonly seq: number | null
  readonly kind: string | null
  readonly at: number | null
  readonly data: string | null
  readonly loopNo: number | null
  readonly itemNo: number | null
}

/** Whose spans are wanted. */
export type SpanScope = "all" | "outside items" | ItemPlace

const rowsIn = (table: "Entry" | "Wait", rounds: Rounds, scope: SpanScope): Fragment => {
  if (scope === "outside items") return table === "Entry" ? entriesOutsideItems(rounds) : waitsOutsideItems(rounds)
  if (scope !== "all") return rowsOfItems(table, rounds, scope.loopNo, [scope.itemNo])
  return sql`(SELECT * FROM ${table === "Entry" ? sql`"Entry"` : sql`"Wait"`}
    WHERE "runNo" = ${rounds.runNo} AND round BETWEEN ${integer(rounds.from)} AND ${integer(rounds.to)})`
}

const { clockReading, timer, signal, question } = builtInActions

/** One page of a run's attempts, loops and waits by their start, with the count of all. */
export const findSpans = (rounds: Rounds, scope: SpanScope, after: SpanMark | undefined, limit: number) =>
  query(async (client) => {
    const entries = sql`${rowsIn("Entry", rounds, scope)} AS "Entry"`
    const [startedAt, ofRound, tie] = after ?? [-Number.MAX_SAFE_INTEGER, 0, 0]
    const page = sql`SELECT page.*, e.kind, e.at, e.data, e."loopNo", e."itemNo" FROM (
        SELECT * FROM spans WHERE ("startedAt", round, tie) > (${real(startedAt)}, ${real(ofRound)}, ${real(tie)})
        ORDER BY "startedAt", round, tie LIMIT ${integer(limit)}) AS page
      LEFT JOIN "Entry" e ON e."runNo" = ${rounds.runNo} AND e.round = page.round AND e.seq = page.seq
      ORDER BY page."startedAt", page.round, tie`
    const [total, rows] = await selectJson<[number, Array<SpanRow>]>(
      client,
      // A step that only waits is shown by its wait.
      sql`(WITH spans AS MATERIALIZED (
          SELECT min(CAST(${field("startedAt")} AS DOUBLE PRECISION)) AS "startedAt", round, min(seq) AS tie, max(seq) AS seq
          FROM ${entries} WHERE kind IN ${attemptKinds} AND ${isOwnEntry} AND NOT (
            ${field("action")} IN (${clockReading}, ${timer}, ${signal}, ${question})
            AND ${field("ok")} IS DISTINCT FROM ${either(sql`'0'`, sql`'false'`)})
          GROUP BY round, ${field("key")}, ${field("attempt")}
          UNION ALL SELECT "at", round, seq, seq FROM ${entries} WHERE kind = 'loop' AND ${isOwnEntry}
          UNION ALL SELECT "openedAt", round, -id, NULL FROM ${rowsIn("Wait", rounds, scope)} AS w
          WHERE ${unindexedOnSqlite}reason IS NOT NULL AND "openedAt" IS NOT NULL)
        SELECT ${jsonArray}((SELECT count(*) FROM spans),
          ${jsonRows(["startedAt", "round", "tie", "seq", "kind", "at", "data", "loopNo", "itemNo"], page)}))`
    )
    return { total, rows }
  })
