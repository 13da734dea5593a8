/**
 * The index of the irreversible attempts that a family of runs has begun. It is the `call` column of the entry that
 * starts each attempt, so keeping it costs no write of its own. The text sorts by family, action, input, site, run and
 * time, in that order, and every search here reads one end of a range of it.
 */
import { chunksOf, groupBy } from "effect/Array"
import { sha256 } from "../plan/digest.ts"
import type { Transaction } from "./database/Database.ts"
import type { AttemptData } from "./entries.ts"
import { type ItemPlace, itemPlaceOf, type MaybeInItem } from "./loops/model.ts"
import { parseEntry } from "./records.ts"
import { either, given, joinFromFew, numberAt, prepared, type Sql } from "./sql/index.ts"

/** A declared action has a payload. An inline one has at most an idempotency key to say what it acts on. */
const inputKinds = ["payload", "key", "none"] as const

export interface IrreversibleCall {
  /** The number of the run that the family began with. */
  readonly family: number
  readonly action: string
  readonly input: { readonly kind: (typeof inputKinds)[number]; readonly text: string }
  /** The flow of the round, and then the steps around the call, outermost first. It has no address, which edits move. */
  readonly site: ReadonlyArray<string>
}

export interface BegunCall {
  readonly runNo: number
  readonly runId: string
  readonly round: number
  readonly at: number
  readonly item: ItemPlace | undefined
  readonly attempt: AttemptData
  readonly isSameSite: boolean
}

const short = (text: string) => sha256(text).slice(0, 16)
const sortable = (whole: number, digits: number) => Math.floor(whole).toString(36).padStart(digits, "0")

const actionPrefix = ({ family, action }: IrreversibleCall) => `${family}/${short(action)}/`
const kindPrefix = (call: IrreversibleCall, kind: string) => `${actionPrefix(call)}${kind[0]}/`
const inputPrefix = (call: IrreversibleCall) => `${kindPrefix(call, call.input.kind)}${short(call.input.text)}/`
const comparablePrefixes = (call: IrreversibleCall) =>
  inputKinds.map((kind) => (kind === call.input.kind ? inputPrefix(call) : kindPrefix(call, kind)))
const sitePart = ({ site }: IrreversibleCall) => `${short(JSON.stringify(site))}/`
const runPart = (runNo: number) => `${sortable(runNo, 8)}/`

export const callColumn = (call: IrreversibleCall, runNo: number, round: number, at: number): string =>
  `${inputPrefix(call)}${sitePart(call)}${runPart(runNo)}${sortable(round, 6)}${sortable(at, 9)}`

type Range = readonly [from: string, until: string]

const under = (prefix: string): Range => [prefix, `${prefix}~`]

interface Row extends MaybeInItem {
  readonly from: string
  readonly call: string
  readonly runNo: number
  readonly runId: string
  readonly round: number
  readonly at: number
  readonly data: string
}

const begunCall = (
  { call: text, runNo, runId, round, at, data, ...place }: Row,
  call: IrreversibleCall
): BegunCall => ({
  runNo,
  runId,
  round,
  at,
  item: itemPlaceOf(place),
  attempt: parseEntry("started", data),
  isSameSite: `${text.split("/")[4]}/` === sitePart(call)
})

/** Joins, as `e`, the first entry that a `WHERE ... ORDER BY ...` finds for each row on the left. */
const joinFirstEntry = (search: string) =>
  either(
    `CROSS JOIN "Entry" e ON (e."runNo", e."round", e."seq") = (SELECT "runNo", "round", "seq" FROM "Entry" ${search} LIMIT 1)`,
    `CROSS JOIN LATERAL (SELECT * FROM "Entry" ${search} LIMIT 1) e`
  )

const lastCalls = (columns: ReadonlyArray<string>, search: string) =>
  prepared`${given("from", "until", ...columns)}
      SELECT g."from", e."call", e."runNo", r."id" AS "runId", e."round", e."at", e."data", e."loopNo", e."itemNo" FROM given g
      ${joinFirstEntry(search)}
      ${joinFromFew} "Run" r ON r."no" = e."runNo"`

const lastInEachRange = lastCalls([], `WHERE "call" >= g."from" AND "call" < g."until" ORDER BY "call" DESC`)
// Compared as pairs, or PostgreSQL may go through the whole family's calls for those of one run.
const lastOfEachRun = lastCalls(
  ["runNo"],
  `WHERE "call" IS NOT NULL AND ("runNo", "call") >= (g."runNo", g."from")
    AND ("runNo", "call") < (g."runNo", g."until") ORDER BY "runNo" DESC, "call" DESC`
)

/** Only an action that is called both with and without a payload can have more sites and inputs than this to go over. */
const mostSearches = 100

/**
 * The calls that may be the same as this one, because their inputs are equal or cannot be compared. For each site it
 * gives the latest in the newest run, and the latest in `runNo`.
 */
export const findSameCalls = async (
  sql: Sql,
  call: IrreversibleCall,
  runNo: number
): Promise<ReadonlyArray<BegunCall>> => {
  const found: Array<Row> = []
  const inOwnRun: Array<Range> = []
  let ranges = comparablePrefixes(call).map(under)
  for (let searches = 0; ranges.length > 0 && searches < mostSearches; searches++) {
    const rows = await lastInEachRange.query<Row>(sql, ranges)
    found.push(...rows)
    ranges = rows.map((row): Range => {
      const upToSite = `${row.call.split("/", 5).join("/")}/`
      if (row.runNo > runNo) inOwnRun.push(under(upToSite + runPart(runNo)))
      return [row.from, upToSite]
    })
  }
  found.push(...(await lastInEachRange.query<Row>(sql, inOwnRun)))
  return found.map((row) => begunCall(row, call))
}

const ofItem = prepared`SELECT e."call", e."runNo", r."id" AS "runId", e."round", e."at", e."data", e."loopNo", e."itemNo"
  FROM "Entry" e JOIN "Run" r ON r."no" = e."runNo" WHERE e."runNo" = ${numberAt(0)} AND e."round" = ${numberAt(1)}
  AND e."loopNo" = ${numberAt(2)} AND e."itemNo" = ${numberAt(3)} ORDER BY e."itemNo" DESC, e."seq" DESC`

/** The same among the calls of one item, the latest first. Those of other items may hide them from `findSameCalls`. */
export const findSameCallsInItem = async (
  sql: Sql,
  call: IrreversibleCall,
  [runNo, round]: readonly [runNo: number, round: number],
  { loopNo, itemNo }: ItemPlace
): Promise<ReadonlyArray<BegunCall>> => {
  const rows = await ofItem.query<Row | { readonly call: null }>(sql, [runNo, round, loopNo, itemNo])
  const prefixes = comparablePrefixes(call)
  return rows.flatMap((row) =>
    row.call !== null && prefixes.some((prefix) => row.call.startsWith(prefix)) ? [begunCall(row, call)] : []
  )
}

/** Calls of the same action with any input: one of the run `runNo`, one of the family's first run, and one of any. */
export const sampleCalls = async (
  sql: Sql,
  call: IrreversibleCall,
  runNo: number
): Promise<ReadonlyArray<BegunCall>> => {
  const range = under(actionPrefix(call))
  const ofAny = await lastInEachRange.query<Row>(sql, [range])
  const others = ofAny.length === 0 ? [] : [...new Set([runNo, call.family])].filter((no) => no !== ofAny[0]!.runNo)
  const ofRuns = await lastOfEachRun.query<Row>(
    sql,
    others.map((no) => [...range, no])
  )
  return [...ofRuns, ...ofAny].map((row) => begunCall(row, call))
}

/** Steps of a run whose call a person has agreed may happen again. */
export interface AllowedRepeat {
  readonly runId: string
  readonly keys: ReadonlyArray<string>
}

/** Well within the parameters that one statement may have. */
const mostInList = 500

/** Takes their attempts out of the index, so that nobody is asked about them a second time. */
export const allowRepeats = async (tx: Transaction, allowed: ReadonlyArray<AllowedRepeat>): Promise<void> => {
  for (const { runId, keys } of allowed) {
    const run = await tx.run.findUnique({ where: { id: runId }, select: { no: true } })
    const where = { runNo: run?.no ?? 0, call: { not: null } }
    const chosen = new Set(keys)
    const begun = await tx.entry.findMany({ where, select: { round: true, seq: true, data: true } })
    const allowedRows = begun.filter(({ data }) => chosen.has(parseEntry("started", data).key))
    for (const rows of Object.values(groupBy(allowedRows, ({ round }) => String(round)))) {
      for (const some of chunksOf(rows, mostInList)) {
        const seq = { in: some.map((row) => row.seq) }
        await tx.entry.updateMany({ where: { runNo: where.runNo, round: rows[0].round, seq }, data: { call: null } })
      }
    }
  }
}
