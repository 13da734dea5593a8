/** Handing runs to drivers: claims, due timers, and recovery from an owner that is gone. */
import type { Transaction } from "../database/Database.ts"
import type { Lease, News } from "../write/changes.ts"
import { listed, query } from "../write/sql.ts"
import { completeWaits } from "../write/wake.ts"
import { impose } from "./steer.ts"

/** A run that this many deaths in a row have cut off is driven apart from other such runs. */
export const suspectAfter = 3
export const crashLoopAfter = 5

/** What a driver is told of the run that it has claimed. */
export interface Claim extends Lease {
  readonly id: string
  readonly flow: string
  readonly round: number
  readonly wakes: number
  readonly code: string
  readonly crashes: number
  readonly startedAt: number
  readonly cancelRequestedAt: number | null
}

const claimStatement = (chosen: string) => `
  UPDATE "Run" SET "status" = 'running', "owner" = ?2, "epoch" = "epoch" + 1, "updatedAt" = ?3,
    "startedAt" = COALESCE("startedAt", ?3)
  WHERE "no" IN (${chosen}) AND +"status" = 'pending'
  RETURNING "no" AS "runNo", "epoch", "id", "flow", "round", "wakes", "code", "crashes", "startedAt", "cancelRequestedAt"`

const oldest = (condition: string) =>
  `SELECT "no" FROM "Run" WHERE "status" = 'pending' AND ${condition} ORDER BY "no" LIMIT (?1 ->> 0)`

const claims = {
  named: claimStatement("SELECT value FROM json_each(?1)"),
  ordinary: claimStatement(oldest(`"crashes" < ${suspectAfter}`)),
  suspect: claimStatement(oldest(`"crashes" >= ${suspectAfter}`))
}

/** Claims pending runs: the `named` numbers, or up to one number of `ordinary` or `suspect` ones, oldest first. */
export const claim =
  (which: keyof typeof claims, numbers: ReadonlyArray<number>, owner: string, at: number) =>
  async (tx: Transaction, news: News) => {
    const claimed = await query<Claim>(tx, claims[which], numbers, owner, at)
    for (const { runNo } of claimed) news.changed.add(runNo)
    return claimed.toSorted((a, b) => a.runNo - b.runNo)
  }

const timersStatement = `SELECT "id", "dueAt" FROM "Wait" WHERE "dueAt" IS NOT NULL ORDER BY "dueAt" LIMIT (?1 ->> 0)`

/** Completes up to `limit` timers that are due, and gives the time of the next. */
export const fireTimers = (at: number, limit: number) => async (tx: Transaction, news: News) => {
  const timers = await query<{ id: number; dueAt: number }>(tx, timersStatement, [limit + 1])
  const due = timers.slice(0, limit).filter(({ dueAt }) => dueAt <= at)
  await completeWaits(
    tx,
    "id",
    due.map(({ id }) => id),
    { at },
    news
  )
  return timers[due.length]?.dueAt ?? Infinity
}

const isDriven = `"status" IN ('running', 'quarantined') AND "owner" IS NOT NULL`
const disown = `"owner" = NULL, "epoch" = "epoch" + 1, "updatedAt" = ?2,
  "status" = CASE WHEN "status" = 'running' THEN 'pending' ELSE "status" END`

const progress = `"round" + (SELECT COUNT(*) FROM "Entry" WHERE "runNo" = "Run"."no" AND "kind" = 'outcome')`

const recoverStatement = `
  UPDATE "Run" SET ${disown}, "progress" = ${progress},
    "crashes" = CASE WHEN ${progress} > "progress" THEN 1 ELSE "crashes" + 1 END
  WHERE ${isDriven} AND "owner" NOT IN ${listed}
  RETURNING "no", "crashes", "cancelRequestedAt"`

/** Takes back the runs of every owner but this one, which must all be dead. */
export const recover = (owner: string, at: number) => async (tx: Transaction, news: News) => {
  const runs = await query<{ no: number; crashes: number; cancelRequestedAt: number | null }>(
    tx,
    recoverStatement,
    [owner],
    at
  )
  const message = `The process died ${crashLoopAfter} times while driving this run, and it made no progress in between.`
  for (const { no, crashes, cancelRequestedAt } of runs) {
    news.changed.add(no)
    if (crashes >= crashLoopAfter && cancelRequestedAt === null)
      await impose(tx, no, "crash_loop", { message }, { at }, news)
  }
}

const orphanStatement = `UPDATE "Run" SET ${disown}, "crashes" = 0
  WHERE ${isDriven} AND "owner" = ?3 AND "no" NOT IN ${listed}`

/** Gives back what this owner claimed in a commit that seemed to fail. It always writes, so it also tests the store. */
export const releaseOrphans =
  (owner: string, driven: () => Iterable<number>, at: number) => async (tx: Transaction, news: News) => {
    await query(tx, orphanStatement, [0, ...driven()], at, owner)
    const setting = { name: "lastRecovery", value: `${at} ${crypto.randomUUID()}` }
    await tx.setting.upsert({ where: { name: setting.name }, create: setting, update: setting })
    news.hasWork = true
    news.dueAt = -Infinity
  }
