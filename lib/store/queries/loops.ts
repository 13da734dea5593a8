/** What a run's page reads of a loop. None of it costs more in a longer loop. */
import type { EntryRow } from "../history.ts"
import { aboutLoop } from "../loops/model.ts"
import { readBeginning, type RoundNo } from "../loops/read.ts"
import { type Fragment, indexedBy, integer, selectJson, selectRows, sql } from "../sql/index.ts"
import { withReassignments } from "./assignments.ts"
import { attemptKinds, field } from "./journal.ts"
import { query } from "./query.ts"
import { oneRound, rowsOfItems } from "./roundParts.ts"
import { runsByNo, type WaitRow } from "./runs.ts"

const entriesOfLoop = ({ runNo, round }: RoundNo, loopNo: number) =>
  sql`"Entry" ${indexedBy("Entry_item_idx")}
    WHERE "runNo" = ${runNo} AND round = ${integer(round)} AND "loopNo" = ${integer(loopNo)}`

const findEntries = (rest: Fragment) =>
  query((client) =>
    selectRows<EntryRow & { readonly itemNo: number }>(
      client,
      ["seq", "kind", "at", "data", "itemNo"],
      sql`SELECT seq, kind, "at", "data", "itemNo" FROM ${rest}`
    )
  )

export const findLoopEntry = (at: RoundNo, loopNo: number) => query((client) => readBeginning(client, at, loopNo))

/** A loop's latest progress, and the last entry of the last item that has begun. */
export const findLoopEnds = (at: RoundNo, loopNo: number) => {
  const last = (items: Fragment) =>
    sql`SELECT * FROM (SELECT * FROM ${entriesOfLoop(at, loopNo)} AND ${items} ORDER BY "itemNo" DESC, seq DESC LIMIT 1) AS latest`
  const progress = last(sql`"itemNo" = ${integer(aboutLoop.progress)}`)
  return findEntries(sql`(${progress} UNION ALL ${last(sql`"itemNo" >= 0`)}) AS e`)
}

/** All but the logs and the values. */
export const findItemEntries = ({ runNo, round }: RoundNo, loopNo: number, indexes: ReadonlyArray<number>) =>
  findEntries(sql`${rowsOfItems("Entry", oneRound(runNo, round), loopNo, indexes)} AS e
    WHERE kind IN ('nodes', 'loop') OR kind IN ${attemptKinds} ORDER BY seq`)

/** The collected failures that come after the entry `after`: all, or those of one item. */
export const findItemFailures = (at: RoundNo, loopNo: number, after: number, limit: number, index?: number) =>
  findEntries(sql`${entriesOfLoop(at, loopNo)} AND "itemNo" = ${integer(aboutLoop.failures)} AND seq > ${integer(after)}
    AND ${index === undefined ? sql`TRUE` : sql`${field("index")} = ${String(index)}`}
    ORDER BY "itemNo", seq LIMIT ${integer(limit)}`)

/** How many items, from the index `from` on, have an open wait. */
export const countWaitingItems = ({ runNo, round }: RoundNo, loopNo: number, from: number) =>
  query((client) =>
    selectJson<number>(
      client,
      sql`(SELECT count(DISTINCT "itemNo") FROM "Wait" ${indexedBy("Wait_item_idx")}
        WHERE "runNo" = ${runNo} AND round = ${integer(round)} AND "loopNo" = ${integer(loopNo)}
          AND "itemNo" >= ${integer(from)} AND state = 'open' AND reason IS NOT NULL)`
    )
  )

const waitColumns = ["id", "runNo", "name", "reason", "wakeAt", "openedAt", "childNo", "detail", "itemNo"] as const

/** The open waits of some items, with the runs that they wait for. */
export const findItemWaits = ({ runNo, round }: RoundNo, loopNo: number, indexes: ReadonlyArray<number>) =>
  query(async (client) => {
    const waits = await selectRows<Pick<WaitRow, (typeof waitColumns)[number]>>(
      client,
      waitColumns,
      sql`SELECT * FROM ${rowsOfItems("Wait", oneRound(runNo, round), loopNo, indexes)} AS w
        WHERE state = 'open' AND reason IS NOT NULL ORDER BY id`
    )
    const children = waits.map(({ childNo }) => childNo)
    return { waits: await withReassignments(client, waits), related: await runsByNo(client, children) }
  })

/** Whether a run's loops have more entries than `most`. It counts no further. */
export const hasLongLoops = (runNo: number, most: number) =>
  query(async (client) => {
    const entries = sql`SELECT 1 FROM "Entry" ${indexedBy("Entry_item_idx")}
      WHERE "runNo" = ${runNo} AND "loopNo" IS NOT NULL ORDER BY round, "loopNo" LIMIT ${integer(most + 1)}`
    return (await selectJson<number>(client, sql`(SELECT count(*) FROM (${entries}) AS counted)`)) > most
  })
