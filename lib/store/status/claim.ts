/** Claims: an engine becomes the owner of a run, and must then drive it. */
import { fixed, type Fixed, type Fragment, isAmong, join, listed, numberAt, prepared, type Sql } from "../sql/index.ts"
import type { Claim, News } from "../write/changes.ts"
import { type ClaimKind, isClaimable, namedRun, queuedRun } from "./conditions.ts"
import { wakeUp } from "./wake.ts"

/**
 * What a claim sets, given the SQL for the run's columns before it and for the claimant.
 *
 * Where workers may have different code, the claimant names its own. That code may advance the run and then die, so
 * the run's `code` becomes one that matches no worker's, and the next driver must first check that its own fits.
 */
export const claimedValues = (
  before: Record<"epoch" | "startedAt" | "code", Fixed>,
  by: Record<"owner" | "at" | "code", Fixed>
) => ({
  status: "'running'",
  owner: by.owner,
  epoch: fixed`${before.epoch} + 1`,
  updatedAt: by.at,
  startedAt: fixed`COALESCE(${before.startedAt}, ${by.at})`,
  code: fixed`CASE WHEN ${before.code} <> ${by.code} THEN ${by.code} || '?' ELSE ${before.code} END`
})

const assignments = Object.entries(
  claimedValues({ epoch: `"epoch"`, startedAt: `"startedAt"`, code: `"code"` }, { owner: "?2", at: "?3", code: "?4" })
).map(([column, value]) => fixed`"${column}" = ${value}`)

/** Its parameters are the owner in `?2`, the time in `?3` and the code, or null, in `?4`. It returns a `Claim`. */
const claimUpdate = (where: Fragment, ...alsoSet: ReadonlyArray<string>) =>
  fixed`UPDATE "Run" SET ${join([...assignments, ...alsoSet.map((part) => fixed`${part}`)], ", ")} WHERE ${where}
    RETURNING "no" AS "runNo", "epoch", "id", "flow", "round", "wakes", "code", "crashes", "startedAt",
      "cancelRequestedAt", "files"`

// The condition is asked again of the chosen rows, since on PostgreSQL another process may have been quicker.
const claimStatement = (chosen: Fragment) =>
  prepared`${claimUpdate(fixed`"no" ${isAmong(chosen)} AND ${isClaimable(namedRun, "any")}`)}`

const oldest = (kind: ClaimKind) =>
  claimStatement(fixed`SELECT "no" FROM "Run" WHERE ${isClaimable(queuedRun, kind)} ORDER BY "no" LIMIT ${numberAt(0)}`)

/** The `named` runs, or the oldest `ordinary` or `suspect` ones. */
export type Wanted = "named" | "ordinary" | "suspect"

const statements = {
  named: claimStatement(listed),
  ordinary: oldest("ordinary"),
  suspect: oldest("suspect"),
  oldestNamed: claimStatement(fixed`SELECT "no" FROM "Run"
    WHERE "no" ${isAmong(listed)} AND ${isClaimable(namedRun, "ordinary")} ORDER BY "no" LIMIT CAST(?5 AS INTEGER)`)
}

/**
 * For one statement that wakes a parked run and claims it. It must lock a row that `isAllowed`, and then `update` that.
 */
export const wakeAndClaim = {
  isAllowed: fixed`${namedRun.status} = 'suspended' AND ${isClaimable({ ...namedRun, status: "'pending'" }, "ordinary")}`,
  update: (runNo: Fixed): Fragment => claimUpdate(fixed`"no" = ${runNo}`, wakeUp)
}

/** What a worker on PostgreSQL adds to a claim, because other workers may have other code. */
export interface AmongWorkers {
  readonly code: string
  /** What the claim of each run is to tell its driver. `code` is the one that the run had before. */
  readonly runs: ReadonlyMap<number, Pick<Claim, "code" | "declinedBy">>
}

const announce = (claims: ReadonlyArray<Claim>, news: News, amongWorkers: AmongWorkers | undefined) => {
  for (const made of claims.toSorted((a, b) => a.runNo - b.runNo)) {
    news.changed.add(made.runNo)
    news.claimed.push(amongWorkers ? { ...made, ...amongWorkers.runs.get(made.runNo) } : made)
  }
}

/** Claims the runs with these `numbers`, or as many of the oldest as its one number says. Gives how many it claimed. */
export const claim =
  (which: Wanted, numbers: ReadonlyArray<number>, owner: string, at: number, amongWorkers?: AmongWorkers) =>
  async (tx: Sql, news: News): Promise<number> => {
    const claims = await statements[which].query<Claim>(tx, numbers, owner, at, amongWorkers?.code ?? null)
    announce(claims, news, amongWorkers)
    return claims.length
  }

/** The engine in this process. */
export interface Claimant {
  readonly owner: string
  readonly now: () => number
  /** Keeps up to this many places until the commit is over, and gives how many. */
  readonly keepPlaces: (wanted: number) => number
}

/**
 * Ends a transaction that may have made these runs pending. It claims as many as the engine has places for, which
 * spares them a second commit. `isFull` says that some may have been left for want of a place.
 */
export const claimWhilePlacesLast = async (
  tx: Sql,
  runNos: ReadonlyArray<number>,
  { owner, now, keepPlaces }: Claimant,
  news: News,
  amongWorkers?: AmongWorkers
) => {
  const places = keepPlaces(runNos.length)
  const code = amongWorkers?.code ?? null
  const claims = places > 0 ? await statements.oldestNamed.query<Claim>(tx, runNos, owner, now(), code, places) : []
  announce(claims, news, amongWorkers)
  return { claims, isFull: claims.length === places && places < runNos.length }
}
