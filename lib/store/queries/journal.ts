/** Reads a run's journal. Values can be large, so they are read apart, one at a time. */
import type { EntryRow } from "../history.ts"
import {
  among,
  type Fragment,
  integer,
  jsonIn,
  indexedBy,
  lookUp,
  raw,
  select,
  selectRows,
  sql,
  texts
} from "../sql/index.ts"
import type { ItemPlace } from "../loops/model.ts"
import { query } from "./query.ts"
import { entriesAt, oneRound, waitsSeenFrom } from "./roundParts.ts"

export const attemptKinds = raw("('started', 'suspended', 'outcome', 'unknown', 'cleared')")

/** A field of an entry's `data`, as text, or null if that is damaged. */
export const field = (name: string): Fragment => sql`CAST(${jsonIn('"data"')} ->> ${raw(`'${name}'`)} AS TEXT)`

const ofRound = (runNo: number, round: number) => sql`"runNo" = ${runNo} AND round = ${integer(round)}`

/** Without an item, it looks among the entries that are outside every item. */
const findWhere = (runNo: number, round: number, condition: Fragment, item?: ItemPlace) =>
  query((client) =>
    selectRows<EntryRow>(
      client,
      ["seq", "kind", "at", "data"],
      sql`SELECT seq, kind, "at", "data" FROM ${entriesAt(oneRound(runNo, round), item)} AS e WHERE ${condition} ORDER BY seq`
    )
  )

/** One round's entries in order, but for those about its steps. */
export const findFrame = (runNo: number, round: number) =>
  findWhere(runNo, round, sql`(seq = 0 OR kind IN ('plan', 'nodes', 'loop', 'cleanup_lost', 'adopted', 'carried'))`)

/** The entries about a round's attempts: all, or those at these positions of its plan and those at none. */
export const findAttempts = (runNo: number, round: number, nodes: ReadonlyArray<number> | undefined) =>
  findWhere(
    runNo,
    round,
    nodes === undefined
      ? sql`kind IN ${attemptKinds}`
      : sql`kind IN ${attemptKinds} AND COALESCE(${field("node")}, '-1') IN ${among(texts([-1, ...nodes].map(String)))}`
  )

export const findLogs = (runNo: number, round: number, keys: ReadonlyArray<string>, item?: ItemPlace) =>
  findWhere(runNo, round, sql`kind = 'log' AND ${field("key")} IN ${among(texts(keys))}`, item)

/** The entries that say which node a position means. */
export const findPlanEntries = (runNo: number, round: number) =>
  findWhere(runNo, round, sql`kind IN ('plan', 'adopted', 'carried')`)

/** A value column with the `data` that holds its masks. `text` is null if there are more `bytes` than were asked for. */
export interface ValueRow {
  readonly data: string
  readonly text: string | null
  readonly bytes: number | null
}

const selectValue = (column: "input" | "exit", mostBytes: number, where: Fragment) =>
  query(async (client): Promise<ValueRow | undefined> => {
    const value = raw(`"${column}"`)
    const [row] = await select<ValueRow>(
      client,
      sql`SELECT "data", octet_length(${value}) AS bytes,
          CASE WHEN octet_length(${value}) <= ${integer(mostBytes)} THEN ${value} END AS "text"
        FROM "Entry" WHERE ${where}`
    )
    return row && { ...row, bytes: row.bytes === null ? null : Number(row.bytes) }
  })

export const findValue = (runNo: number, round: number, seq: number, column: "input" | "exit", mostBytes: number) =>
  selectValue(column, mostBytes, sql`${ofRound(runNo, round)} AND seq = ${integer(seq)}`)

/** The exit of a run that has ended in this round. */
export const findEnd = (runNo: number, round: number, mostBytes: number) =>
  selectValue("exit", mostBytes, sql`${ofRound(runNo, round)} AND kind = 'end' ORDER BY seq DESC LIMIT 1`)

export const findPlan = (digest: string) => query((client) => client.plan.findUnique({ where: { digest } }))

interface TroubledPlace {
  readonly round: number
  readonly loopNo: number | null
  readonly itemNo: number | null
}

/** The latest places in which an outcome became unknown or a cleanup was lost: all, or those of the step `key`. */
export const findTroubledPlaces = (runNo: number, limit: number, key?: string) =>
  query((client) =>
    selectRows<TroubledPlace>(
      client,
      ["round", "loopNo", "itemNo"],
      sql`SELECT round, "loopNo", "itemNo" FROM "Entry" ${indexedBy("Entry_trouble_idx")}
        WHERE "runNo" = ${runNo} AND kind IN ('unknown', 'cleanup_lost')
          AND ${key === undefined ? sql`TRUE` : sql`${field("key")} = ${key}`}
        GROUP BY round, "loopNo", "itemNo" ORDER BY round DESC, max(seq) DESC LIMIT ${integer(limit)}`
    )
  )

/** Whether a step of the round has ever backed off, or it has a loop, in whose items one may have. */
export const mayHaveBackedOff = (runNo: number, round: number) =>
  query(async (client) => {
    const found = await select(
      client,
      sql`SELECT seq FROM ${entriesAt(oneRound(runNo, round), undefined)} AS e
        WHERE kind = 'loop' OR (kind = 'outcome' AND "data" LIKE '%"retryAt":%') LIMIT 1`
    )
    return found.length > 0
  })

const waitingNode = sql`${jsonIn("w.detail")} ->> 'node'`

/** The runs that were started and waited for by a round's own nodes, and by those of `item`. */
export const findChildNodes = (runNo: number, round: number, item?: ItemPlace) =>
  query((client) =>
    selectRows<{ node: unknown; id: string }>(
      client,
      ["node", "id"],
      sql`SELECT ${waitingNode} AS node, c.id FROM ${waitsSeenFrom(oneRound(runNo, round), item)} AS w
        ${lookUp("Run", "c", sql`c.no = w."childNo"`)} ORDER BY w.name`
    )
  )

/** The node of this round that waited for the child. */
export const findNodeOfChild = (runNo: number, round: number, childNo: number) =>
  query(async (client) => {
    const waits = await selectRows<{ node: unknown }>(
      client,
      ["node"],
      sql`SELECT ${waitingNode} AS node FROM "Wait" w ${indexedBy("Wait_childNo_idx")}
        WHERE w."childNo" = ${childNo} AND ${ofRound(runNo, round)} ORDER BY w.name`
    )
    return waits[0]?.node
  })
