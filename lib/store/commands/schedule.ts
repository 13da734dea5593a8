/** Handing runs to drivers: claims and due timers. */
import type { Claim, News } from "../write/changes.ts"
import {
  fixed,
  type Fragment,
  ifPostgres,
  isAmong,
  listed,
  numberAt,
  prepared,
  type Prepared,
  type Sql,
  type Truth,
  unindexed
} from "../sql/index.ts"
import { completeWaits } from "../write/wake.ts"

/** A run that this many deaths in a row have cut off is driven apart from other such runs. */
export const suspectAfter = 3

/** The `named` runs, or the oldest `ordinary` or `suspect` ones. */
export type Wanted = "named" | "ordinary" | "suspect"

/** What a claim sets. The second parameter is the owner, and the third the time. */
export const claiming = `"status" = 'running', "owner" = ?2, "epoch" = "epoch" + 1, "updatedAt" = ?3,
  "startedAt" = COALESCE("startedAt", ?3)`

/** The code in the fourth parameter may advance the run and then die. No other may go on without checking that it fits. */
export const touching = `"code" = CASE WHEN "code" = ?4 THEN ?4 ELSE ?4 || '?' END`

export const claimColumns = `"no" AS "runNo", "epoch", "id", "flow", "round", "wakes", "code", "crashes", "startedAt",
  "cancelRequestedAt", "files"`

const claimStatement = (chosen: Fragment, sets = claiming) =>
  prepared`UPDATE "Run" SET ${sets}
      WHERE "no" ${isAmong(chosen)} AND ${unindexed}"status" = 'pending' RETURNING ${claimColumns}`

const oldest = (condition: string) =>
  claimStatement(
    fixed`SELECT "no" FROM "Run" WHERE "status" = 'pending' AND ${condition} ORDER BY "no" LIMIT ${numberAt(0)}`
  )

const claims: Record<Wanted | "changed" | "shared", Prepared> = {
  shared: claimStatement(listed, `${claiming}, ${touching}`),
  changed: claimStatement(
    fixed`SELECT "no" FROM "Run" WHERE "no" ${isAmong(listed)}
      AND ${unindexed}"status" = 'pending' AND "crashes" < ${suspectAfter} ORDER BY "no" LIMIT CAST(?4 AS INTEGER)`
  ),
  named: claimStatement(listed),
  ordinary: oldest(`"crashes" < ${suspectAfter}`),
  suspect: oldest(`"crashes" >= ${suspectAfter}`)
}

const noteClaims = (claimed: ReadonlyArray<Claim>, news: News): number => {
  for (const made of claimed.toSorted((a, b) => a.runNo - b.runNo)) {
    news.changed.add(made.runNo)
    news.claimed.push(made)
  }
  return claimed.length
}

/** Claims pending runs: those with these numbers, or up to one number of them. Gives how many it claimed. */
export const claim =
  (which: Wanted, numbers: ReadonlyArray<number>, owner: string, at: number) => async (tx: Sql, news: News) =>
    noteClaims(await claims[which].query<Claim>(tx, numbers, owner, at), news)

/** The engine in this process. */
export interface Taker {
  readonly owner: string
  readonly now: () => number
  /** Keeps up to this many places until the commit is over, and gives how many. */
  readonly keepPlaces: (wanted: number) => number
}

/** Claims locked runs that other workers' code may drive next. Each comes with what its claim is to say of it. */
export const claimShared = async (
  tx: Sql,
  runs: ReadonlyMap<number, Pick<Claim, "code" | "declinedBy">>,
  { owner, now, code }: Taker & { readonly code: () => string },
  news: News
): Promise<void> => {
  const claimed = await claims.shared.query<Claim>(tx, [...runs.keys()], owner, now(), code())
  noteClaims(
    claimed.map((made) => ({ ...made, ...runs.get(made.runNo) })),
    news
  )
}

/** Claims the runs that this very transaction has made pending, which spares them a commit. */
export const claimChanged = async (tx: Sql, { owner, now, keepPlaces }: Taker, news: News): Promise<void> => {
  const places = keepPlaces(news.changed.size)
  const among = places > 0 ? [...news.changed] : []
  const claimed = noteClaims(await claims.changed.query<Claim>(tx, among, owner, now(), places), news)
  news.hasOffers ||= claimed === places && places < news.changed.size
}

// A timer whose run another process has locked is left for now, so that no process waits for another's timers.
const timersStatement = prepared`
    SELECT "id", "dueAt", "dueAt" <= ?2
      ${ifPostgres(`AND EXISTS (SELECT 1 FROM "Run" WHERE "no" = "runNo" FOR NO KEY UPDATE SKIP LOCKED)`)} AS "isReady"
    FROM (SELECT "id", "dueAt", "runNo" FROM "Wait" WHERE "dueAt" IS NOT NULL ORDER BY "dueAt" LIMIT ${numberAt(0)}) w
    ORDER BY "dueAt"`

/** Completes up to `limit` timers that are due. Gives how many, and the time of the next. */
export const fireTimers = (at: number, limit: number) => async (tx: Sql, news: News) => {
  const timers = await timersStatement.query<{ id: number; dueAt: number; isReady: Truth }>(tx, [limit + 1], at)
  const fired = new Set(timers.slice(0, limit).flatMap(({ id, isReady }) => (isReady ? [id] : [])))
  await completeWaits(tx, "id", [...fired], { at }, news)
  return { fired: fired.size, nextDueAt: timers.find(({ id }) => !fired.has(id))?.dueAt ?? Infinity }
}
