/** Taking back what an engine held when it died, or claimed without knowing. */
import type { Transaction } from "../database/Database.ts"
import type { Lease, News } from "../write/changes.ts"
import { isAmong, listed, prepared } from "../sql/index.ts"
import { impose } from "./steer.ts"

export const crashLoopAfter = 5

const drivenStatuses = ["running", "quarantined"]
const isDrivenBy = `"status" IN ('running', 'quarantined') AND "owner" = ?3`
const disown = `"owner" = NULL, "epoch" = "epoch" + 1, "updatedAt" = ?2,
  "status" = CASE WHEN "status" = 'running' THEN 'pending' ELSE "status" END`

const progress = `"round" + (SELECT COUNT(*) FROM "Entry" WHERE "runNo" = "Run"."no" AND "kind" = 'outcome')`

const disowning = (changes: string) =>
  prepared`UPDATE "Run" SET ${disown}, ${changes}
      WHERE ${isDrivenBy} AND NOT "no" ${isAmong(listed)}
      RETURNING "no", "crashes", "cancelRequestedAt"`

const statements = {
  dead: disowning(
    `"progress" = ${progress}, "crashes" = CASE WHEN ${progress} > "progress" THEN 1 ELSE "crashes" + 1 END`
  ),
  orphaned: disowning(`"crashes" = 0`)
}

const takeBack = async (
  tx: Transaction,
  why: keyof typeof statements,
  { owner, except, at }: { readonly owner: string; readonly except: Iterable<number>; readonly at: number },
  news: News
) => {
  type Taken = { no: number; crashes: number; cancelRequestedAt: number | null }
  // No run has the number 0, and a statement is not sent with an empty list.
  const runs = await statements[why].query<Taken>(tx, [0, ...except], at, owner)
  const message = `The process died ${crashLoopAfter} times while driving this run, and it made no progress in between.`
  for (const { no, crashes, cancelRequestedAt } of runs) {
    news.changed.add(no)
    news.hasWork = true
    if (crashes >= crashLoopAfter && cancelRequestedAt === null)
      await impose(tx, no, "crash_loop", { message }, { at }, news)
  }
}

/** Takes back the runs, queue items and workspaces of every owner that is no longer a worker. */
export const recover = (at: number) => async (tx: Transaction, news: News) => {
  const holders = [
    ...(await tx.run.groupBy({ by: ["owner"], where: { status: { in: drivenStatuses } } })),
    ...(await tx.queueItem.groupBy({ by: ["owner"], where: { state: "processing" } })),
    ...(await tx.workspaceHold.groupBy({ by: ["owner"] }))
  ]
  // Read last: a worker has its row before it holds anything.
  const alive = new Set((await tx.worker.findMany({ select: { id: true } })).map(({ id }) => id))
  for (const owner of new Set(holders.map((holder) => holder.owner))) {
    if (owner === null || alive.has(owner)) continue
    await takeBack(tx, "dead", { owner, except: [], at }, news)
    await tx.workspaceHold.deleteMany({ where: { owner } })
    const items = await tx.queueItem.updateManyAndReturn({
      where: { state: "processing", owner },
      data: { state: "pending", owner: null, claim: null, updatedAt: at },
      select: { queue: true }
    })
    for (const { queue } of items) news.queues.add(queue)
  }
}

/** Gives back what this owner claimed in a commit that seemed to fail. It always writes, so it also tests the store. */
export const releaseOrphans =
  (owner: string, isDriven: (lease: Lease) => boolean, at: number) => async (tx: Transaction, news: News) => {
    // A claim that is still on its way was sent before this, and finds that it is too late.
    await tx.worker.updateMany({ where: { id: owner }, data: { sweptAt: performance.now() } })
    const where = { status: { in: drivenStatuses }, owner }
    const owned = await tx.run.findMany({ where, select: { no: true, epoch: true } })
    // The driver of an earlier claim may not have gone yet.
    const except = owned.filter(({ no, epoch }) => isDriven({ runNo: no, epoch })).map(({ no }) => no)
    await takeBack(tx, "orphaned", { owner, except, at }, news)
    const setting = { name: "lastRecovery", value: `${at} ${crypto.randomUUID()}` }
    await tx.setting.upsert({ where: { name: setting.name }, create: setting, update: setting })
    news.hasOffers = true
    news.dueAt = -Infinity
  }
