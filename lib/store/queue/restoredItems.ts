/** The queue items that a restore has put on hold, and that no run's resume would let go. */
import { audit, type Stamp } from "../commands/audit.ts"
import type { Transaction } from "../database/Database.ts"
import { query } from "../queries/query.ts"
import type { News } from "../write/changes.ts"

const heldByRestore = { state: "held", runNo: null }

const countByQueue = async (client: Transaction, queue?: string) => {
  const groups = await client.queueItem.groupBy({
    by: ["queue"],
    where: { ...heldByRestore, queue },
    orderBy: { queue: "asc" },
    _count: true
  })
  return groups.map((group) => ({ queue: group.queue, count: group._count }))
}

export const countRestoredItems = query((client) => countByQueue(client))

export type ItemsDecision = "release" | "drop"

/** Without a `queue`, it decides for all. A dropped item keeps its content, as a failed one does. */
export const decideRestoredItems =
  (decision: ItemsDecision, queue: string | undefined, stamp: Stamp) => async (tx: Transaction, news: News) => {
    const queues = (await countByQueue(tx, queue)).map((group) => group.queue)
    const { count } = await tx.queueItem.updateMany({
      where: { ...heldByRestore, queue: { in: queues } },
      data: { state: decision === "release" ? "pending" : "failed", updatedAt: stamp.at }
    })
    if (count > 0) await audit(tx, stamp, `${decision}_items`, null, { queues, count })
    for (const name of queues) news.queues.add(name)
    return count
  }
