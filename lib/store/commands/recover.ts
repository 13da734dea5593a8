/** Taking back what an engine held when it died, and runs that it claimed in a commit which seemed to fail. */
import type { Transaction } from "../database/Database.ts"
import { disown, ownedStatuses, type Takeover } from "../status/index.ts"
import type { Lease, News } from "../write/changes.ts"
import { addQuarantineCause } from "./quarantine.ts"

export const crashLoopAfter = 5

const takeBack = async (tx: Transaction, takeover: Takeover, news: News) => {
  const { at } = takeover
  const message = `The process died ${crashLoopAfter} times while driving this run, and it made no progress in between.`
  for (const { no, crashes, cancelRequestedAt } of await disown(tx, takeover)) {
    news.changed.add(no)
    news.hasWork = true
    if (crashes >= crashLoopAfter && cancelRequestedAt === null)
      await addQuarantineCause(tx, no, "crash_loop", { message }, { at }, news)
  }
}

/** Takes back the runs, queue items and workspaces of every owner that is no longer a worker. */
export const recover = (at: number) => async (tx: Transaction, news: News) => {
  const holders = [
    ...(await tx.run.groupBy({ by: ["owner"], where: { status: { in: ownedStatuses } } })),
    ...(await tx.queueItem.groupBy({ by: ["owner"], where: { state: "processing" } })),
    ...(await tx.workspaceHold.groupBy({ by: ["owner"] }))
  ]
  // Read last: a worker has its row before it holds anything.
  const alive = new Set((await tx.worker.findMany({ select: { id: true } })).map(({ id }) => id))
  for (const owner of new Set(holders.map((holder) => holder.owner))) {
    if (owner === null || alive.has(owner)) continue
    await takeBack(tx, { why: "dead", owner, except: [], at }, news)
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
    const where = { status: { in: ownedStatuses }, owner }
    const owned = await tx.run.findMany({ where, select: { no: true, epoch: true } })
    // The driver of an earlier claim may not have gone yet.
    const except = owned.filter(({ no, epoch }) => isDriven({ runNo: no, epoch })).map(({ no }) => no)
    await takeBack(tx, { why: "orphaned", owner, except, at }, news)
    const setting = { name: "lastRecovery", value: `${at} ${crypto.randomUUID()}` }
    await tx.setting.upsert({ where: { name: setting.name }, create: setting, update: setting })
    news.hasOffers = true
    news.dueAt = -Infinity
  }
