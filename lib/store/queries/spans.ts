/** The rows behind a run's timeline, a page at a time. */
import { builtInActions } from "../../plan/stepKind.ts"
import { either, integer, jsonArray, jsonRows, real, selectJson, sql, unindexedOnSqlite } from "../sql/index.ts"
import { attemptKinds, field } from "./journal.ts"
import { query } from "./query.ts"
import { isOwnEntry } from "./retryLinks.ts"
import type { RunRow } from "./runs.ts"

/** A span's place: its start, then its round, then the first entry of an attempt or the negated id of a wait. */
export type SpanMark = readonly [number, number, number]

/** The latest entry of an attempt, or a wait. */
export interface SpanRow {
  readonly startedAt: number
  readonly round: number
  readonly tie: number
  readonly seq: number | null
  readonly kind: string | null
  readonly at: number | null
  readonly data: string | null
}

const { clockReading, timer, signal, question } = builtInActions

/** One page of a run's attempts and waits by their start, with the count of all. */
export const findSpans = (run: RunRow, round: number | undefined, after: SpanMark | undefined, limit: number) =>
  query(async (client) => {
    const within = sql`"runNo" = ${run.no} AND round BETWEEN ${integer(round ?? 0)} AND ${integer(round ?? run.round)}`
    const [startedAt, ofRound, tie] = after ?? [-Number.MAX_SAFE_INTEGER, 0, 0]
    const page = sql`SELECT page.*, e.kind, e.at, e.data FROM (
        SELECT * FROM spans WHERE ("startedAt", round, tie) > (${real(startedAt)}, ${real(ofRound)}, ${real(tie)})
        ORDER BY "startedAt", round, tie LIMIT ${integer(limit)}) AS page
      LEFT JOIN "Entry" e ON e."runNo" = ${run.no} AND e.round = page.round AND e.seq = page.seq
      ORDER BY page."startedAt", page.round, tie`
    const [total, rows] = await selectJson<[number, Array<SpanRow>]>(
      client,
      // A step that only waits is shown by its wait.
      sql`(WITH spans AS MATERIALIZED (
          SELECT min(CAST(${field("startedAt")} AS DOUBLE PRECISION)) AS "startedAt", round, min(seq) AS tie, max(seq) AS seq
          FROM "Entry" WHERE ${within} AND kind IN ${attemptKinds} AND ${isOwnEntry} AND NOT (
            ${field("action")} IN (${clockReading}, ${timer}, ${signal}, ${question})
            AND ${field("ok")} IS DISTINCT FROM ${either(sql`'0'`, sql`'false'`)})
          GROUP BY round, ${field("key")}, ${field("attempt")}
          UNION ALL SELECT "openedAt", round, -id, NULL FROM "Wait"
          WHERE ${within} AND ${unindexedOnSqlite}reason IS NOT NULL AND "openedAt" IS NOT NULL)
        SELECT ${jsonArray}((SELECT count(*) FROM spans),
          ${jsonRows(["startedAt", "round", "tie", "seq", "kind", "at", "data"], page)}))`
    )
    return { total, rows }
  })
