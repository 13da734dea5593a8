/** The rows behind a run's history and timeline, a page at a time. */
import type { EntryRow } from "../history.ts"
import { attemptKinds, field } from "./journal.ts"
import { query } from "./query.ts"
import { isOwnEntry } from "./retryLinks.ts"
import type { RunRow, WaitRow } from "./runs.ts"
import {
  among,
  either,
  integer,
  jsonArray,
  jsonRows,
  numbers,
  raw,
  real,
  selectJson,
  selectRows,
  sql,
  type Sql,
  unindexed
} from "./sql.ts"

/** A row's place in its own stream. */
export type Mark = readonly [number, number]

export interface Reach {
  readonly after: Mark | undefined
  readonly descending: boolean
  readonly limit: number
}

const paged = (first: string, second: string, { after, descending, limit }: Reach): Sql => {
  const way = descending ? "DESC" : "ASC"
  const beyond = after
    ? sql`${raw(`(${first}, ${second}) ${descending ? "<" : ">"}`)} (${(first === "round" ? integer : real)(after[0])}, ${integer(after[1])})`
    : sql`TRUE`
  return sql`${beyond} ORDER BY ${raw(`${first} ${way}, ${second} ${way}`)} LIMIT ${integer(limit)}`
}

// The library reads the clock through a step, so that a replay sees the same time.
const isBookkeeping = sql`${field("action")} IS NOT DISTINCT FROM 'system/now'`

export type EventEntry = EntryRow & { readonly round: number; readonly exit: string | null }

/** `exit` is there for a failure that is not large. */
export const findEventEntries = (runNo: number, reach: Reach) =>
  query((client) =>
    selectRows<EventEntry>(
      client,
      ["round", "seq", "kind", "at", "data", "exit"],
      sql`SELECT round, seq, kind, "at", "data",
          CASE WHEN octet_length("exit") <= 65536 AND "exit" LIKE '{"_tag":"Failure"%' THEN "exit" END AS "exit"
        FROM "Entry" WHERE "runNo" = ${runNo} AND kind NOT IN ('plan', 'nodes', 'log', 'cleanup', 'adopted', 'carried', 'rejoined') AND NOT (${isBookkeeping}) AND ${isOwnEntry}
          AND ${paged("round", "seq", reach)}`
    )
  )

export type EventWait = Omit<WaitRow, "exit" | "runNo" | "dueAt" | "childNo" | "settledRank"> & {
  readonly childId: string | null
}

const waitColumns = [
  "id",
  "round",
  "name",
  "state",
  "reason",
  "wakeAt",
  "detail",
  "openedAt",
  "settledAt",
  "settledBy",
  "childId"
] as const

const findWaits = (runNo: number, rest: Sql) =>
  query((client) =>
    selectRows<EventWait>(
      client,
      waitColumns,
      sql`SELECT w.*, (SELECT c.id FROM "Run" c WHERE c.no = w."childNo") AS "childId" FROM "Wait" w
        WHERE "runNo" = ${runNo} AND ${unindexed("reason")} IS NOT NULL AND ${rest}`
    )
  )

/** The waits that were shown, by when they opened or by when they ended. */
export const findEventWaits = (runNo: number, by: "openedAt" | "settledAt", reach: Reach) =>
  findWaits(runNo, sql`${raw(`"${by}"`)} IS NOT NULL AND ${paged(`"${by}"`, "w.id", reach)}`)

/** Earlier commands were given to a run of the same id that has been pruned. */
export const findAudits = (
  run: { readonly id: string; readonly createdAt: number },
  { after, descending, limit }: Reach
) =>
  query((client) =>
    client.audit.findMany({
      where: {
        runId: run.id,
        at: { gte: run.createdAt },
        action: { not: "start" },
        id: after && (descending ? { lt: after[1] } : { gt: after[1] })
      },
      orderBy: { id: descending ? "desc" : "asc" },
      take: limit
    })
  )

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
            ${field("action")} IN ('system/now', 'system/sleep', 'system/wait-for', 'system/human-task')
            AND ${field("ok")} IS DISTINCT FROM ${either(sql`'0'`, sql`'false'`)})
          GROUP BY round, ${field("key")}, ${field("attempt")}
          UNION ALL SELECT "openedAt", round, -id, NULL FROM "Wait"
          WHERE ${within} AND ${unindexed("reason")} IS NOT NULL AND "openedAt" IS NOT NULL)
        SELECT ${jsonArray}((SELECT count(*) FROM spans),
          ${jsonRows(["startedAt", "round", "tie", "seq", "kind", "at", "data"], page)}))`
    )
    return { total, rows }
  })

export const findWaitsById = (runNo: number, ids: ReadonlyArray<number>) =>
  findWaits(runNo, sql`w.id IN ${among(numbers(ids))}`)
