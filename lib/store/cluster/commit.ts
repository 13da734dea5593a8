/** A commit to a database that other processes write too. */
import { setTimeout } from "node:timers/promises"
import type { PrismaClient, Transaction } from "../database/Database.ts"
import { isContention } from "../database/postgres/errors.ts"
import type { Outbox } from "../outbox/model.ts"
import { fixed, given, prepared, unindexed } from "../sql/index.ts"
import { type Change, type Lease, News } from "../write/changes.ts"
import { Batch, type Commit, type Committed, isOneStatement, transact } from "../write/commit.ts"
import { admissionsKey, locking } from "../write/locks.ts"
import { asLoneEnd, endAlone } from "./endAlone.ts"
import type { RunDistributor } from "./RunDistributor.ts"
import { wakeAlone } from "./wakeAlone.ts"

// Locking the worker's own row makes a takeover wait for this commit, and this commit for an earlier one that
// may still be running.
// A run that ends will wake those that wait for it, so they are locked now, in order with the rest.
const lockStatement = prepared`${given("runNo", "isEnding")}, self AS MATERIALIZED (
      SELECT set_config('lock_timeout', ?3, TRUE), CASE WHEN ?4 THEN pg_advisory_xact_lock_shared(${admissionsKey})::text END
      FROM "Worker" WHERE "id" = ?2 FOR NO KEY UPDATE)
    SELECT r."no" AS "runNo", r."epoch" FROM self LEFT JOIN (${locking(
      fixed`"no" = ANY (ARRAY(SELECT "runNo" FROM given UNION SELECT "runNo" FROM "Wait"
        WHERE "childNo" = ANY (ARRAY(SELECT "runNo" FROM given WHERE "isEnding")) AND ${unindexed}"state" = 'open'))`,
      `"no", "epoch"`
    )}) r ON TRUE`

/** An awaited child is locked too, or it could end unseen just as the wait for it is written. */
const runsOf = (change: Change): ReadonlyArray<readonly [runNo: number, isEnding: boolean]> => {
  const own = change.lease ? [[change.lease.runNo, change._tag === "EndRound"] as const] : []
  const awaited = change._tag === "PutWait" && change.wait.state !== "done" ? change.wait.childNo : null
  return awaited === null ? own : [...own, [awaited, false]]
}

/** Locks what the changes touch, and gives the commands whose lease is no longer good. */
const lockForCommit = async (
  tx: Transaction,
  changes: ReadonlyArray<Change>,
  owner: string,
  lockTimeoutMillis: number
) => {
  const runs = [[0, false], ...changes.flatMap(runsOf)]
  const admits = changes.some(({ _tag }) => _tag === "Admit")
  const locked = await lockStatement.query<Lease>(tx, runs, owner, `${lockTimeoutMillis}ms`, admits)
  if (locked.length === 0) throw new Error("this worker was silent for too long, and was taken for dead")
  const epochs = new Map(locked.map(({ runNo, epoch }) => [runNo, epoch]))
  return new Set(
    changes.filter(({ _tag, lease }) => _tag === "Command" && lease && epochs.get(lease.runNo) !== lease.epoch)
  )
}

/** PostgreSQL finds a deadlock only after a second. Giving up early and trying again breaks most of them sooner. */
const lockTimeouts = [100, 200, 400, 800, ...Array.from({ length: 8 }, () => 2_000)]

/** Most commits of a quiet worker come alone, and a transaction's round trips would be most of their time. */
const commitAlone = async (client: PrismaClient, changes: ReadonlyArray<Change>, { claimant }: RunDistributor) => {
  const [first] = changes
  if (changes.length === 1 && first?._tag === "Command" && first.completes && !first.lease) {
    const news = await wakeAlone(client, first.completes, claimant)
    return news && { results: new Map(), news }
  }
  const lone = asLoneEnd(changes)
  if (!lone || !(await endAlone(client, lone))) return undefined
  const results = new Map<Change, unknown>(lone.appends.map((append) => [append, true]))
  const news = new News()
  news.changed.add(lone.end.lease.runNo)
  return { results: results.set(lone.end, { carriesSignals: false }), news }
}

export const commitShared = (client: PrismaClient, distributor: RunDistributor, outbox: Outbox | undefined): Commit => {
  const attempt = async (changes: ReadonlyArray<Change>, lockTimeoutMillis: number): Promise<Committed> => {
    const news = new News(outbox)
    if (isOneStatement(changes)) {
      const batch = new Batch(changes, news)
      await batch.writeJournal(client)
      return batch
    }
    const alone = await commitAlone(client, changes, distributor)
    if (alone) return alone
    return transact(client, changes, async (tx) => {
      const fenced = await lockForCommit(tx, changes, distributor.claimant.owner, lockTimeoutMillis)
      const batch = new Batch(
        changes.filter((change) => !fenced.has(change)),
        news
      )
      await batch.writeAll(tx)
      const releases = changes.filter((change) => change._tag === "Release")
      const declines = new Map(releases.map(({ lease, declinedBy }) => [lease.runNo, declinedBy]))
      if (news.hasWork) await distributor.distribute(tx, declines, news)
      return { results: batch.results, news, fenced }
    })
  }

  return async (changes) => {
    for (let tries = 0; ; tries++) {
      try {
        return await attempt(changes, lockTimeouts[tries]!)
      } catch (error) {
        if (!isContention(error) || tries + 1 === lockTimeouts.length) throw error
        await setTimeout(Math.random() * 10 * tries)
      }
    }
  }
}
