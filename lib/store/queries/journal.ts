/** Reads a run's journal. Values can be large, so they are read apart, one at a time. */
import type { EntryRow } from "../history.ts"
import { among, type Fragment, integer, jsonIn, lookUp, raw, select, selectRows, sql, texts } from "../sql/index.ts"
import { query } from "./query.ts"

export const attemptKinds = raw("('started', 'suspended', 'outcome', 'unknown', 'cleared')")

/** A field of an entry's `data`, as text, or null if that is damaged. */
export const field = (name: string): Fragment => sql`CAST(${jsonIn('"data"')} ->> ${raw(`'${name}'`)} AS TEXT)`

const ofRound = (runNo: number, round: number) => sql`"runNo" = ${runNo} AND round = ${integer(round)}`

const findWhere = (runNo: number, round: number, condition: Fragment) =>
  query((client) =>
    selectRows<EntryRow>(
      client,
      ["seq", "kind", "at", "data"],
      sql`SELECT seq, kind, "at", "data" FROM "Entry" WHERE ${ofRound(runNo, round)} AND ${condition} ORDER BY seq`
    )
  )

/** One round's entries in order, but for those about its steps. */
export const findFrame = (runNo: number, round: number) =>
  findWhere(runNo, round, sql`(seq = 0 OR kind IN ('plan', 'nodes', 'cleanup_lost', 'adopted', 'carried'))`)

/** The entries about a round's attempts: all, or those at these positions of its plan and those at none. */
export const findAttempts = (runNo: number, round: number, nodes: ReadonlyArray<number> | undefined) =>
  findWhere(
    runNo,
    round,
    nodes === undefined
      ? sql`kind IN ${attemptKinds}`
      : sql`kind IN ${attemptKinds} AND COALESCE(${field("node")}, '-1') IN ${among(texts([-1, ...nodes].map(String)))}`
  )

export const findLogs = (runNo: number, round: number, keys: ReadonlyArray<string>) =>
  findWhere(runNo, round, sql`kind = 'log' AND ${field("key")} IN ${among(texts(keys))}`)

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

/** The latest rounds in which an outcome became unknown or a cleanup was lost. */
export const findTroubledRounds = (runNo: number, limit: number) =>
  query(async (client) => {
    const groups = await client.entry.groupBy({
      by: ["round"],
      where: { runNo, kind: { in: ["unknown", "cleanup_lost"] } },
      orderBy: { round: "desc" },
      take: limit
    })
    return groups.map((group) => group.round)
  })

/** Whether any step of the round has ever backed off. */
export const hasBackedOff = (runNo: number, round: number) =>
  query(async (client) => {
    const where = { runNo, round, kind: "outcome", data: { contains: '"retryAt":' } }
    return (await client.entry.findFirst({ where, select: { seq: true } })) !== null
  })

/** The runs that a round's nodes started and waited for, or just the one numbered `only`. */
export const findChildNodes = (runNo: number, round: number, only?: number) =>
  query((client) =>
    selectRows<{ node: unknown; id: string }>(
      client,
      ["node", "id"],
      sql`SELECT ${jsonIn("w.detail")} ->> 'node' AS node, c.id FROM "Wait" w ${lookUp("Run", "c", sql`c.no = w."childNo"`)}
        WHERE w."runNo" = ${runNo} AND w.round = ${integer(round)} AND ${only === undefined ? sql`TRUE` : sql`w."childNo" = ${only}`}
        ORDER BY w.name`
    )
  )
