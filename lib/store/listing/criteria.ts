/** A filter as SQL: the conditions that a run must meet, and the indexes that can offer runs to try. */
import { chunksOf } from "effect/Array"
import type { Transaction } from "../database/Database.ts"
import { hasEnded, type RunStatus, runStatuses, waitReasons } from "../entries.ts"
import { either, exists, type Fragment, indexedBy, join, jsonArray, raw, selectJson, sql } from "../sql/index.ts"
import { blockSize } from "./intake.ts"
import { searchIndexOf } from "./search/index.ts"
import { source, type Source, union } from "./source.ts"

export interface Filter {
  readonly statuses?: ReadonlyArray<RunStatus> | undefined
  readonly flow?: string | undefined
  readonly words?: ReadonlyArray<string> | undefined
  readonly waitReason?: string | undefined
  readonly cause?: string | undefined
  readonly fault?: string | undefined
  readonly unknown?: boolean | undefined
  readonly rollbackOwed?: boolean | undefined
  /** It has a cause of quarantine other than an ancestor's hold. */
  readonly hasOwnCause?: boolean | undefined
  /** It has a question that is overdue at this time. */
  readonly overdueAt?: number | undefined
  readonly from?: number | undefined
  readonly to?: number | undefined
  readonly endedFrom?: number | undefined
  /** The ids of runs to leave out. */
  readonly except?: ReadonlyArray<string> | undefined
  /** The highest run number to take. */
  readonly through: number
  /** Whether the background tables hold every run up to `through`. */
  readonly isIndexed: boolean
}

const runsBy = (index: string, where: Fragment) => source(sql`"Run" ${indexedBy(index)}`, '"no"', where)
const openWaits = sql`"Wait" ${indexedBy("Wait_open_idx")}`

/** A partial index serves only a query that repeats its condition. */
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
  AND COALESCE("openedAt" + 0.75 * ("wakeAt" - "openedAt"), "openedAt" + ${day}) <= ${at}`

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
  readonly condition?: Fragment
  readonly source?: Source
}

const hasWait = (where: Fragment): Criterion => ({
  condition: exists(openWaits, sql`"runNo" = r.no AND ${where}`),
  source: source(openWaits, '"runNo"', where, "SELECT DISTINCT")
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
    yield { condition: sql`r."unknownOutcomes" > 0`, source: runsBy("Run_unknown_idx", sql`"unknownOutcomes" > 0`) }
  if (filter.rollbackOwed) {
    yield { condition: sql`r."owedRollbacks" > 0`, source: runsBy("Run_owed_idx", sql`"owedRollbacks" > 0`) }
  }
  if (filter.hasOwnCause) yield { condition: exists(sql`"Quarantine"`, sql`"runNo" = r.no AND cause <> 'ancestor'`) }
  if (from !== undefined) yield { condition: sql`r."createdAt" >= ${from}` }
  if (to !== undefined) yield { condition: sql`r."createdAt" < ${to}` }
  if (endedFrom !== undefined) yield { condition: sql`r."finishedAt" >= ${endedFrom}` }
  if (filter.except?.length) yield { condition: sql`r.id NOT IN (${join([...filter.except])})` }
  if (cause !== undefined) {
    yield {
      condition: exists(sql`"Quarantine"`, sql`"runNo" = r.no AND cause = ${cause}`),
      source: source(sql`"Quarantine" ${indexedBy("Quarantine_cause_runNo_idx")}`, '"runNo"', sql`cause = ${cause}`)
    }
  }
  if (waitReason !== undefined) yield hasWait(sql`state = 'open' AND reason = ${waitReason}`)
  if (overdueAt !== undefined) yield hasWait(isOverdue(overdueAt))
  if (words.length > 0) {
    // In groups, because SQLite bounds the depth of an expression, and each AND adds a level.
    const holds = words.map((word) => sql`${either(sql`instr`, sql`strpos`)}("text", ${word}) > 0`)
    const holdsEach = chunksOf(holds, 25).map((group) => join(group, " AND ", "(", ")"))
    yield { condition: exists(sql`"RunText"`, sql`"runNo" = r.no AND ${join(holdsEach, " AND ")}`) }
  }
}

/** The run numbers outside which no run is within the filter's times. */
const boundsOf = async (client: Transaction, { from, to, endedFrom, through, isIndexed }: Filter) => {
  if (!isIndexed || (from ?? to ?? endedFrom) === undefined) return { low: 0, high: through }
  const far = Number.MAX_SAFE_INTEGER
  const blocks = sql`SELECT block FROM "RunBlock"
    WHERE "lastCreatedAt" >= ${from ?? -far} AND "firstCreatedAt" < ${to ?? far} AND "lastFinishedAt" >= ${endedFrom ?? -far}`
  const [first, last] = await selectJson<[number | null, number | null]>(
    client,
    sql`${jsonArray}((${blocks} ORDER BY block LIMIT 1), (${blocks} ORDER BY block DESC LIMIT 1))`
  )
  return { low: (first ?? 0) * blockSize, high: Math.min(through, ((last ?? -1) + 1) * blockSize - 1) }
}

export const conditionOf = (filter: Filter): Fragment =>
  join([sql`TRUE`, ...[...criteriaOf(filter)].flatMap(({ condition }) => condition ?? [])], " AND ")

/** All that a search for the filter's runs needs. With `isQuick`, no source does much more work than it offers runs. */
export const planSearch = async (client: Transaction, filter: Filter, isQuick = false) => {
  const sources = [...criteriaOf(filter)].flatMap((criterion) => criterion.source ?? [])
  if (filter.words?.length) sources.push(...(await searchIndexOf(client).sources(client, filter.words, isQuick)))
  if (sources.length === 0) sources.push(source(sql`"Run"`, '"no"', sql`TRUE`))
  return { sources, condition: conditionOf(filter), ...(await boundsOf(client, filter)) }
}

export type Search = Awaited<ReturnType<typeof planSearch>>
