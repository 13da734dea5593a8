/** A filter as SQL: the conditions that a run must meet, and the indexes that can offer runs to try. */
import { chunksOf } from "effect/Array"
import type { Transaction } from "../database/Database.ts"
import { hasEnded, type RunStatus, runStatuses, waitReasons } from "../entries.ts"
import { integer, join, raw, selectJson, sql, type Sql } from "../queries/query.ts"
import { blockSize } from "./intake.ts"
import { indexQuery } from "./text.ts"

export interface Filter {
  readonly statuses?: ReadonlyArray<RunStatus> | undefined
  readonly flow?: string | undefined
  readonly words?: ReadonlyArray<string> | undefined
  readonly waitReason?: string | undefined
  readonly cause?: string | undefined
  readonly fault?: string | undefined
  readonly unknown?: boolean | undefined
  /** It has a question that is overdue at this time. */
  readonly overdueAt?: number | undefined
  readonly from?: number | undefined
  readonly to?: number | undefined
  readonly endedFrom?: number | undefined
  /** The highest run number to take. */
  readonly through: number
  /** Whether the background tables hold every run up to `through`. */
  readonly isIndexed: boolean
}

/** The first `limit` run numbers from `low` to `high`, or the last. */
export interface Slice {
  readonly low: number
  readonly high: number
  readonly descending: boolean
  readonly limit: number
}

/** Reads one index in order of run number, as the column `no`. It offers every run that matches, and maybe others. */
export type Source = (slice: Slice) => Sql

const tail = (column: string, { descending, limit }: Slice) =>
  sql`ORDER BY ${raw(column)} ${raw(descending ? "DESC" : "ASC")} LIMIT ${integer(limit)}`

const source =
  (table: string, column: string, where: Sql, select = "SELECT"): Source =>
  (slice) =>
    sql`${raw(select)} ${raw(column)} AS no FROM ${raw(table)}
      WHERE ${where} AND ${raw(column)} BETWEEN ${integer(slice.low)} AND ${integer(slice.high)} ${tail(column, slice)}`

const runsBy = (index: string, where: Sql) => source(`Run INDEXED BY ${index}`, "no", where)
const waitsWhere = (where: Sql) => source("Wait INDEXED BY Wait_open_idx", "runNo", where, "SELECT DISTINCT")

const union = (sources: ReadonlyArray<Source>): Source =>
  sources.length === 1
    ? sources[0]!
    : (slice) => {
        const parts = sources.map((part) => sql`SELECT no FROM (${part(slice)})`)
        return sql`${join(parts, " UNION ")} ${tail("no", slice)}`
      }

/** SQLite uses a partial index only for a query that repeats its condition. */
export const isTroubled = raw("status IN ('suspended', 'quarantined', 'failed', 'cancelled')")

const ofFlow = (flow: string) => runsBy("Run_flow_no_idx", sql`flow = ${flow}`)
const ofStatus = (status: RunStatus) => runsBy("Run_status_no_idx", sql`status = ${status}`)

const ofFlowAndStatus = (flow: string, status: RunStatus) => {
  if (status === "completed") return ofFlow(flow)
  if (status === "pending" || status === "running") return ofStatus(status)
  return runsBy("Run_flow_status_no_idx", sql`flow = ${flow} AND status = ${status} AND ${isTroubled}`)
}

const day = 86_400_000
const isOverdue = (at: number) => sql`state = 'open' AND reason = ${waitReasons.approval}
  AND COALESCE(openedAt + 0.75 * (wakeAt - openedAt), openedAt + ${day}) <= ${at}`

/** The statuses that a matching run can have. */
export const possibleStatuses = (filter: Filter): ReadonlyArray<RunStatus> =>
  (filter.statuses ?? runStatuses).filter(
    (status) =>
      (filter.fault === undefined || status === "failed") &&
      (filter.cause === undefined || status === "quarantined") &&
      (filter.endedFrom === undefined || hasEnded(status)) &&
      ((filter.waitReason ?? filter.overdueAt) === undefined || !hasEnded(status))
  )

/** One part of a filter. `condition` is on the run `r`. A source that comes with one offers just the runs that meet it. */
interface Criterion {
  readonly condition?: Sql
  readonly source?: Source
}

const hasWait = (where: Sql): Criterion => ({
  condition: sql`EXISTS (SELECT 1 FROM Wait INDEXED BY Wait_open_idx WHERE runNo = r.no AND ${where})`,
  source: waitsWhere(where)
})

export function* criteriaOf(filter: Filter): Generator<Criterion> {
  const { statuses, flow, words = [], waitReason, cause, fault, unknown, overdueAt, from, to, endedFrom } = filter
  if (statuses) yield { condition: sql`r.status IN (${join([...statuses])})`, source: union(statuses.map(ofStatus)) }
  if (flow !== undefined) yield { condition: sql`r.flow = ${flow}`, source: ofFlow(flow) }
  const possible = possibleStatuses(filter)
  if (flow !== undefined && possible.length > 0 && possible.length < runStatuses.length) {
    yield { source: union(possible.map((status) => ofFlowAndStatus(flow, status))) }
  }
  if (fault !== undefined) {
    yield { condition: sql`r.fault = ${fault}`, source: runsBy("Run_fault_no_idx", sql`fault = ${fault}`) }
  }
  if (unknown)
    yield { condition: sql`r.unknownOutcomes > 0`, source: runsBy("Run_unknown_idx", sql`unknownOutcomes > 0`) }
  if (from !== undefined) yield { condition: sql`r.createdAt >= ${from}` }
  if (to !== undefined) yield { condition: sql`r.createdAt < ${to}` }
  if (endedFrom !== undefined) yield { condition: sql`r.finishedAt >= ${endedFrom}` }
  if (cause !== undefined) {
    yield {
      condition: sql`EXISTS (SELECT 1 FROM Quarantine WHERE runNo = r.no AND cause = ${cause})`,
      source: source("Quarantine INDEXED BY Quarantine_cause_runNo_idx", "runNo", sql`cause = ${cause}`)
    }
  }
  if (waitReason !== undefined) yield hasWait(sql`state = 'open' AND reason = ${waitReason}`)
  if (overdueAt !== undefined) yield hasWait(isOverdue(overdueAt))
  if (words.length > 0) {
    // In groups, because SQLite bounds the depth of an expression, and each AND adds a level.
    const holds = words.map((word) => sql`instr(text, ${word})`)
    const holdsEach = chunksOf(holds, 25).map((group) => join(group, " AND ", "(", ")"))
    yield { condition: sql`EXISTS (SELECT 1 FROM RunText WHERE runNo = r.no AND ${join(holdsEach, " AND ")})` }
  }
}

/** The run numbers outside which no run is within the filter's times. */
const boundsOf = async (client: Transaction, { from, to, endedFrom, through, isIndexed }: Filter) => {
  if (!isIndexed || (from ?? to ?? endedFrom) === undefined) return { low: 0, high: through }
  const far = Number.MAX_SAFE_INTEGER
  const blocks = sql`SELECT block FROM RunBlock
    WHERE lastCreatedAt >= ${from ?? -far} AND firstCreatedAt < ${to ?? far} AND lastFinishedAt >= ${endedFrom ?? -far}`
  const [first, last] = await selectJson<[number | null, number | null]>(
    client,
    sql`json_array((${blocks} ORDER BY block LIMIT 1), (${blocks} ORDER BY block DESC LIMIT 1))`
  )
  return { low: (first ?? 0) * blockSize, high: Math.min(through, ((last ?? -1) + 1) * blockSize - 1) }
}

export const conditionOf = (filter: Filter): Sql =>
  join([sql`TRUE`, ...[...criteriaOf(filter)].flatMap(({ condition }) => condition ?? [])], " AND ")

/** All that a search for the filter's runs needs. */
export const planSearch = async (client: Transaction, filter: Filter) => {
  const sources = [...criteriaOf(filter)].flatMap((criterion) => criterion.source ?? [])
  const match = filter.words?.length ? await indexQuery(client, filter.words) : undefined
  if (match !== undefined) sources.push(source("RunSearch", "rowid", sql`RunSearch MATCH ${match}`))
  if (sources.length === 0) sources.push(source("Run", "no", sql`TRUE`))
  return { sources, condition: conditionOf(filter), ...(await boundsOf(client, filter)) }
}

export type Search = Awaited<ReturnType<typeof planSearch>>
