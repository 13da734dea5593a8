/** The rows behind a run's history, a page at a time. */
import { builtInActions } from "../../plan/stepKind.ts"
import type { EntryRow } from "../history.ts"
import {
  type Fragment,
  indexedBy,
  integer,
  lookUp,
  numbers,
  raw,
  real,
  selectRows,
  sql,
  unindexedOnSqlite
} from "../sql/index.ts"
import { field } from "./journal.ts"
import { query } from "./query.ts"
import { isOwnEntry } from "./retryLinks.ts"
import { waitsOutsideItems } from "./roundParts.ts"
import type { RunRow, WaitRow } from "./runs.ts"

/** A row's place in its own stream. */
export type Mark = readonly [number, number]

export interface Reach {
  readonly after: Mark | undefined
  readonly descending: boolean
  readonly limit: number
}

const paged = (first: string, second: string, { after, descending, limit }: Reach): Fragment => {
  const way = descending ? "DESC" : "ASC"
  const beyond = after
    ? sql`${raw(`(${first}, ${second}) ${descending ? "<" : ">"}`)} (${(first === "round" ? integer : real)(after[0])}, ${integer(after[1])})`
    : sql`TRUE`
  return sql`${beyond} ORDER BY ${raw(`${first} ${way}, ${second} ${way}`)} LIMIT ${integer(limit)}`
}

// The library reads the clock through a step, so that a replay sees the same time.
const isBookkeeping = sql`${field("action")} IS NOT DISTINCT FROM ${builtInActions.clockReading}`

export type EventEntry = EntryRow & { readonly round: number; readonly exit: string | null }

/** `exit` is there for a failure that is not large. */
/** A round that only waits until the next undo is known tells nothing, unless it is the one that begins the undoing. */
const isWaitForUndo = sql`kind = 'round' AND "data" LIKE '%"undoing":{%' AND "data" NOT LIKE '%"node":%' AND "exit" IS NULL`

export const findEventEntries = (runNo: number, reach: Reach) =>
  query((client) =>
    selectRows<EventEntry>(
      client,
      ["round", "seq", "kind", "at", "data", "exit", "loopNo", "itemNo"],
      sql`SELECT round, seq, kind, "at", "data", "loopNo", "itemNo",
          CASE WHEN octet_length("exit") <= 65536 AND "exit" LIKE '{"_tag":"Failure"%' THEN "exit" END AS "exit"
        FROM "Entry" WHERE "runNo" = ${runNo} AND kind NOT IN ('plan', 'nodes', 'log', 'cleanup', 'adopted', 'carried', 'rejoined', 'progress', 'undone') AND NOT (${isBookkeeping}) AND NOT (${isWaitForUndo}) AND ${isOwnEntry}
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

const findWaits = (rows: Fragment, rest: Fragment) =>
  query((client) =>
    selectRows<EventWait>(
      client,
      waitColumns,
      sql`SELECT w.*, (SELECT c.id FROM "Run" c WHERE c.no = w."childNo") AS "childId" FROM ${rows} AS w WHERE ${rest}`
    )
  )

const wasShown = sql`${unindexedOnSqlite}reason IS NOT NULL`

/** The waits that were shown, by when they opened or by when they ended. */
export const findEventWaits = (run: Pick<RunRow, "no" | "round">, by: "openedAt" | "settledAt", reach: Reach) => {
  const page = sql`${wasShown} AND ${raw(`"${by}"`)} IS NOT NULL AND ${paged(`"${by}"`, "w.id", reach)}`
  const outside = sql`SELECT * FROM ${waitsOutsideItems({ runNo: run.no, from: 0, to: run.round })} AS w WHERE ${page}`
  const inItems = sql`SELECT * FROM "Wait" w ${indexedBy(`Wait_item_${by}_idx`)}
    WHERE "runNo" = ${run.no} AND "loopNo" IS NOT NULL AND ${page}`
  return findWaits(sql`(SELECT * FROM (${outside}) AS own UNION ALL SELECT * FROM (${inItems}) AS others)`, page)
}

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

export const findWaitsById = (runNo: number, ids: ReadonlyArray<number>) =>
  findWaits(
    sql`(SELECT x.* FROM ${numbers(ids)} AS wanted ${lookUp("Wait", "x", sql`x.id = wanted.value`)})`,
    sql`"runNo" = ${runNo} AND ${wasShown}`
  )
