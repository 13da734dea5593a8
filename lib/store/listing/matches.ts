/**
 * Finds the runs that match a filter, a slice at a time.
 *
 * No planner's statistics know which part of a filter is the rare one, and that changes along the table. So each
 * source is asked for a few numbers, and only those of the source that got furthest are tried against the whole filter.
 * Parts that are each common and seldom hold together leave many runs to try, so a quick search stops early and says where.
 */
import type { Transaction } from "../database/Database.ts"
import { yieldToEventLoop, query } from "../queries/query.ts"
import {
  either,
  empty,
  type Fragment,
  indexedBy,
  integer,
  join,
  jsonArray,
  jsonList,
  lookUp,
  numbers,
  selectColumn,
  selectJson,
  selectRows,
  sql,
  texts
} from "../sql/index.ts"
import { conditionOf, criteriaOf, type Filter, planSearch, possibleStatuses, type Search } from "./criteria.ts"
import type { Slice } from "./source.ts"

export type Order = "newest" | "oldest" | "updated"

/** A run's place in any order. */
export interface Match {
  readonly no: number
  readonly updatedAt: number
}

/** `stoppedAt` is the last place that a quick search looked at, if it gave up. */
interface Found {
  readonly matches: Array<Match>
  readonly stoppedAt?: Match
}

const largestSlice = 4_096
const quickSlices = 2
const grown = (size: number) => Math.min(4 * size, largestSlice)

/** The runs worth trying, up to the number `last`. Without one, they are all that are left. */
const candidates = async (client: Transaction, { sources }: Search, slice: Slice) => {
  const asked = sources.map((source) => jsonList(sql`"no"`, source(slice)))
  const way = slice.descending ? -1 : 1
  const [best, ...others] = (await selectJson<Array<Array<number>>>(client, sql`${jsonArray}(${join(asked)})`))
    .map((nos) => ({ nos, reach: nos.length < slice.limit ? Number.MAX_SAFE_INTEGER : nos.at(-1)! * way }))
    .toSorted((a, b) => b.reach - a.reach)
  let { nos } = best!
  for (const other of others) {
    const offered = new Set(other.nos)
    nos = nos.filter((no) => no * way > other.reach || offered.has(no))
  }
  return { nos, last: best!.nos[slice.limit - 1] }
}

const passing = async (client: Transaction, nos: ReadonlyArray<number>, condition: Fragment, end: Fragment) =>
  nos.length === 0
    ? []
    : selectRows<Match>(
        client,
        ["no", "updatedAt"],
        sql`SELECT r.no, r."updatedAt" FROM ${numbers(nos)} AS tried ${lookUp("Run", "r", sql`r.no = tried.value`)}
          WHERE ${condition} ${end}`
      )

/** SQLite keeps the order of the left side of its join, and so can stop at the limit. */
const firstTried = (limit: number) => sql`${either(empty, sql`ORDER BY tried.place`)} LIMIT ${integer(limit)}`

interface Walk {
  readonly client: Transaction
  readonly signal: AbortSignal
  readonly search: Search
  readonly after?: Match | undefined
  readonly limit: number
  readonly mostSlices?: number | undefined
}

const byNumber = async (
  { client, signal, search, after, limit, mostSlices }: Walk,
  descending: boolean
): Promise<Found> => {
  const matches: Array<Match> = []
  let last = after?.no
  for (let size = Math.min(limit, largestSlice), slices = 1; !signal.aborted; size = grown(size), slices++) {
    const low = descending || last === undefined ? search.low : Math.max(search.low, last + 1)
    const high = !descending || last === undefined ? search.high : Math.min(search.high, last - 1)
    const offer = await candidates(client, search, { low, high, descending, limit: size })
    matches.push(...(await passing(client, offer.nos, search.condition, firstTried(limit - matches.length))))
    last = offer.last
    if (matches.length === limit || last === undefined) break
    if (slices === mostSlices) return { matches, stoppedAt: { no: last, updatedAt: 0 } }
    await yieldToEventLoop()
  }
  return { matches }
}

const updatedBefore = ({ no, updatedAt }: Match) =>
  sql`r."updatedAt" <= ${updatedAt} AND (r."updatedAt" < ${updatedAt} OR r.no < ${integer(no)})`
const latestFirst = (limit: number) => sql`ORDER BY "updatedAt" DESC, "no" DESC LIMIT ${integer(limit)}`

/** Every run worth trying, if a source has fewer than `limit`. */
const fewCandidates = async ({ client, search }: Walk, limit: number) => {
  const { nos, last } = await candidates(client, search, {
    low: search.low,
    high: search.high,
    descending: false,
    limit
  })
  return last === undefined ? nos : undefined
}

/** Every match, if there are few. */
const fewMatches = async ({ client, signal, search }: Walk) => {
  const limit = 4 * largestSlice
  const { matches } = await byNumber({ client, signal, search, limit }, false)
  return matches.length < limit ? matches.map(({ no }) => no) : undefined
}

/** Walks the index of updates, unless there turn out to be so few runs to try that sorting them is less work. */
const byUpdate = async (walk: Walk, filter: Filter): Promise<Found> => {
  const { client, signal, search, after, limit, mostSlices } = walk
  const condition = sql`r.no <= ${integer(search.high)} AND ${search.condition}`
  const matches: Array<Match> = []
  let last = after ?? { no: 0, updatedAt: Number.MAX_SAFE_INTEGER }
  for (
    let size = Math.min(limit, largestSlice), slices = 1, mayBeFew = true;
    !signal.aborted;
    size = grown(size), slices++
  ) {
    const parts = possibleStatuses(filter).map(
      (status) => sql`SELECT * FROM (SELECT "no", "updatedAt" FROM "Run" r ${indexedBy("Run_status_updatedAt_idx")}
        WHERE status = ${status} AND ${updatedBefore(last)} ${latestFirst(size)}) AS part`
    )
    const next = await selectRows<Match>(
      client,
      ["no", "updatedAt"],
      sql`${join(parts, " UNION ALL ")} ${latestFirst(size)}`
    )
    const nos = next.map(({ no }) => no)
    matches.push(...(await passing(client, nos, condition, firstTried(limit - matches.length))))
    if (matches.length === limit || next.length < size) break
    last = next.at(-1)!
    if (slices === mostSlices) return { matches, stoppedAt: last }

    if (mayBeFew) {
      const isSparse = size === largestSlice && matches.length === 0
      const few = await (isSparse ? fewMatches(walk) : fewCandidates(walk, 4 * size))
      const rest = sql`${condition} AND ${updatedBefore(last)}`
      if (few)
        return { matches: [...matches, ...(await passing(client, few, rest, latestFirst(limit - matches.length)))] }
      mayBeFew = size < largestSlice
    }
    await yieldToEventLoop()
  }
  return { matches }
}

/** The first `limit` matches that come after `after`. A quick search does a fixed amount of work, and may find fewer. */
export const findMatches = (filter: Filter, order: Order, limit: number, after?: Match, isQuick = false) =>
  query(async (client, signal): Promise<Found> => {
    if (possibleStatuses(filter).length === 0) return { matches: [] }
    const search = await planSearch(client, filter, isQuick)
    const walk = { client, signal, search, after, limit, mostSlices: isQuick ? quickSlices : undefined }
    return order === "updated" ? byUpdate(walk, filter) : byNumber(walk, order === "newest")
  })

/** How many runs match, up to `most`. */
export const countMatches = (filter: Filter, most: number) =>
  query(async (client, signal) => {
    if (possibleStatuses(filter).length === 0) return 0
    const search = await planSearch(client, filter)
    const [only, ...others] = criteriaOf(filter)
    if (others.length > 0 || (only && !only.source)) {
      return (await byNumber({ client, signal, search, limit: most }, true)).matches.length
    }
    const offer = search.sources[0]!({ low: 0, high: filter.through, descending: false, limit: most })
    return selectJson<number>(client, sql`(SELECT count(*) FROM (${offer}) AS offer)`)
  })

/** Those of these ids whose runs match. */
export const findMatchingIds = (filter: Filter, ids: ReadonlyArray<string>) =>
  query((client) =>
    selectColumn<string>(
      client,
      "id",
      sql`SELECT r.id FROM ${texts(ids)} AS tried ${lookUp("Run", "r", sql`r.id = tried.value`)} WHERE ${conditionOf(filter)}`
    )
  )
