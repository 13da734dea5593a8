/**
 * Finds the runs that match a filter, a slice at a time.
 *
 * No planner's statistics know which part of a filter is the rare one, and that changes along the table. So each
 * source is asked for a few numbers, and only those of the source that got furthest are tried against the whole filter.
 */
import type { Transaction } from "../database/Database.ts"
import { breathe, each, integer, join, query, selectJson, selectRows, sql, type Sql } from "../queries/query.ts"
import {
  conditionOf,
  criteriaOf,
  type Filter,
  planSearch,
  possibleStatuses,
  type Search,
  type Slice
} from "./criteria.ts"

export type Order = "newest" | "oldest" | "updated"

/** A run's place in any order. */
export interface Match {
  readonly no: number
  readonly updatedAt: number
}

const largestSlice = 4_096
const grown = (size: number) => Math.min(4 * size, largestSlice)

/** The offer that rules out the most. One that is shorter than the slice's limit is all that is left. */
const bestOffer = async (client: Transaction, { sources }: Search, slice: Slice) => {
  const asked = sources.map((source) => sql`json((SELECT json_group_array(no) FROM (${source(slice)})))`)
  const offers = await selectJson<Array<Array<number>>>(client, sql`json_array(${join(asked)})`)
  const reach = (offer: Array<number>) => (offer.at(-1) ?? 0) * (slice.descending ? -1 : 1)
  return offers.toSorted((a, b) => a.length - b.length || reach(b) - reach(a))[0]!
}

const passing = (client: Transaction, nos: ReadonlyArray<number>, condition: Sql, end: Sql) =>
  selectRows<Match>(
    client,
    ["no", "updatedAt"],
    sql`SELECT r.no, r.updatedAt FROM ${each(nos)} AS tried CROSS JOIN Run r ON r.no = tried.value WHERE ${condition} ${end}`
  )

interface Walk {
  readonly client: Transaction
  readonly signal: AbortSignal
  readonly search: Search
  readonly after: Match | undefined
  readonly limit: number
}

const byNumber = async ({ client, signal, search, after, limit }: Walk, descending: boolean) => {
  const found: Array<Match> = []
  let last = after?.no
  for (let size = Math.min(limit, largestSlice); !signal.aborted; size = grown(size)) {
    const low = descending || last === undefined ? search.low : Math.max(search.low, last + 1)
    const high = !descending || last === undefined ? search.high : Math.min(search.high, last - 1)
    const offer = await bestOffer(client, search, { low, high, descending, limit: size })
    found.push(...(await passing(client, offer, search.condition, sql`LIMIT ${integer(limit - found.length)}`)))
    if (found.length === limit || offer.length < size) break
    last = offer.at(-1)
    await breathe()
  }
  return found
}

const updatedBefore = ({ no, updatedAt }: Match) =>
  sql`r.updatedAt <= ${updatedAt} AND (r.updatedAt < ${updatedAt} OR r.no < ${no})`
const latestFirst = (limit: number) => sql`ORDER BY updatedAt DESC, no DESC LIMIT ${integer(limit)}`

/** Walks the index of updates, unless a source turns out to have so few runs that sorting them is less work. */
const byUpdate = async ({ client, signal, search, after, limit }: Walk, filter: Filter) => {
  const { low, high } = search
  const condition = sql`r.no <= ${high} AND ${search.condition}`
  const found: Array<Match> = []
  let last = after ?? { no: 0, updatedAt: Number.MAX_SAFE_INTEGER }
  for (let size = Math.min(limit, largestSlice), mayBeFew = true; !signal.aborted; size = grown(size)) {
    const parts = possibleStatuses(filter).map(
      (status) => sql`SELECT * FROM (SELECT no, updatedAt FROM Run r INDEXED BY Run_status_updatedAt_idx
        WHERE status = ${status} AND ${updatedBefore(last)} ${latestFirst(size)})`
    )
    const next = await selectRows<Match>(
      client,
      ["no", "updatedAt"],
      sql`${join(parts, " UNION ALL ")} ${latestFirst(size)}`
    )
    const nos = next.map(({ no }) => no)
    found.push(...(await passing(client, nos, condition, sql`LIMIT ${integer(limit - found.length)}`)))
    if (found.length === limit || next.length < size) break
    last = next.at(-1)!

    if (mayBeFew) {
      const offer = await bestOffer(client, search, { low, high, descending: false, limit: 4 * size })
      const rest = sql`${condition} AND ${updatedBefore(last)}`
      if (offer.length < 4 * size)
        return [...found, ...(await passing(client, offer, rest, latestFirst(limit - found.length)))]
      mayBeFew = size < largestSlice
    }
    await breathe()
  }
  return found
}

/** The first `limit` matches that come after `after`. */
export const findMatches = (filter: Filter, order: Order, limit: number, after?: Match) =>
  query(async (client, signal) => {
    if (possibleStatuses(filter).length === 0) return []
    const walk = { client, signal, search: await planSearch(client, filter), after, limit }
    return order === "updated" ? byUpdate(walk, filter) : byNumber(walk, order === "newest")
  })

/** How many runs match, up to `most`. */
export const countMatches = (filter: Filter, most: number) =>
  query(async (client, signal) => {
    if (possibleStatuses(filter).length === 0) return 0
    const search = await planSearch(client, filter)
    const [only, ...others] = criteriaOf(filter)
    if (others.length > 0 || (only && !only.source)) {
      return (await byNumber({ client, signal, search, after: undefined, limit: most }, true)).length
    }
    const offer = search.sources[0]!({ low: 0, high: filter.through, descending: false, limit: most })
    return selectJson<number>(client, sql`(SELECT CAST(count(*) AS TEXT) FROM (${offer}))`)
  })

/** Those of these ids whose runs match. */
export const findMatchingIds = (filter: Filter, ids: ReadonlyArray<string>) =>
  query((client) =>
    selectJson<Array<string>>(
      client,
      sql`(SELECT json_group_array(r.id) FROM ${each(ids)} AS tried CROSS JOIN Run r ON r.id = tried.value
        WHERE ${conditionOf(filter)})`
    )
  )
