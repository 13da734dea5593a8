/** The commands of the persisted queue. Each change of state names the state that it expects, so no item needs a lock. */
import { lockRun } from "../commands/audit.ts"
import { type Address, completeDeferred } from "../commands/complete.ts"
import type { Transaction } from "../database/Database.ts"
import { hasEnded } from "../entries.ts"
import type { Run } from "../generated/sqlite/client.ts"
import { holderOfItems } from "../quarantine/heldItems.ts"
import { findRun } from "../runRow.ts"
import type { News } from "../write/changes.ts"

export interface NewItem {
  readonly queue: string
  readonly id: string
  readonly element: string
  readonly visibleAt: number
  /** The run that offers it, if one does. */
  readonly runNo: number | undefined
}

const unclaimed = { owner: null, claim: null }

/** Does nothing if the id is taken. With `reusesId`, a finished item gives its id up. */
export const offerItem = (item: NewItem, reusesId: boolean, at: number) => async (tx: Transaction, news: News) => {
  const { queue, id } = item
  news.queues.add(queue)
  if (reusesId) await tx.queueItem.deleteMany({ where: { queue, id, state: { in: ["completed", "failed"] } } })
  await tx.queueItem.upsert({
    where: { queue_id: { queue, id } },
    create: { ...item, state: "pending", updatedAt: at },
    update: {},
    select: { no: true }
  })
}

export interface Delivery {
  readonly id: string
  readonly element: string | null
  readonly attempts: number
}

export interface Taker {
  readonly owner: string
  readonly claim: string
  readonly maxAttempts: number
  /** The deferred that an item answers, if it has a caller. */
  readonly callerOf: (itemId: string) => Address | undefined
  /** The exit that tells a caller who comes back that the item was dropped. */
  readonly withdrawn: string
}

const hasStoppedWaiting = async (tx: Transaction, run: Run, { round = 0, name }: Address) => {
  if (hasEnded(run.status) || run.cancelRequestedAt !== null || run.round !== round) return true
  return (await tx.wait.count({ where: { runNo: run.no, round, name, state: { not: "open" } } })) > 0
}

/** The lock puts a claim wholly before or after a quarantine or a resume of the item's run. */
const lockRunOfItem = async (tx: Transaction, runNo: number | null, caller: Address | undefined) => {
  if (caller) return lockRun(tx, caller.runId)
  return runNo === null ? undefined : findRun(tx, "lockedNo", runNo)
}

/** So many items are set aside in one transaction, which holds up every other write. */
const heldAtOnce = 20

/**
 * Gives the next item, or else the time at which to ask again. An item whose caller has stopped waiting is dropped, and
 * one whose run is in quarantine is set aside.
 */
export const claimItem =
  (queue: string, { maxAttempts, callerOf, withdrawn, ...holder }: Taker, at: number) =>
  async (tx: Transaction, news: News): Promise<Delivery | number> => {
    for (let held = 0; held < heldAtOnce;) {
      const item = await tx.queueItem.findFirst({
        where: { queue, state: "pending" },
        orderBy: [{ visibleAt: "asc" }, { no: "asc" }]
      })
      if (!item || item.visibleAt > at) return item?.visibleAt ?? Infinity
      const caller = callerOf(item.id)
      const run = await lockRunOfItem(tx, item.runNo, caller)
      if (run && caller && (await hasStoppedWaiting(tx, run, caller))) {
        const data = { ...changeFor("completed"), updatedAt: at }
        const { count } = await tx.queueItem.updateMany({ where: { no: item.no, state: "pending" }, data })
        // A later step may ask for the same item, even at this moment, and must not wait for it in vain.
        if (count === 1) await completeDeferred({ ...caller, round: caller.round ?? 0, exit: withdrawn, at })(tx, news)
        // One in a transaction, so that a bulk cancel does not hold up every other write.
        return at
      }
      const runNo = run && (await holderOfItems(tx, run))
      if (runNo !== undefined) {
        await tx.queueItem.updateMany({ where: { no: item.no, state: "pending" }, data: { state: "held", runNo } })
        held++
        continue
      }
      const attempts = item.attempts + 1
      const isSpent = attempts > maxAttempts
      const { count } = await tx.queueItem.updateMany({
        where: { no: item.no, state: "pending", attempts: item.attempts },
        data: { updatedAt: at, ...(isSpent ? { state: "failed" } : { state: "processing", attempts, ...holder }) }
      })
      if (count === 1 && !isSpent) return { id: item.id, element: item.element, attempts }
    }
    return at
  }

/** How a delivery ends. One that is `returned` does not count as an attempt. */
export type Verdict = "completed" | "failed" | "returned" | { readonly retryAt: number }

const changeFor = (verdict: Verdict) => {
  if (verdict === "completed") return { state: verdict, element: null }
  if (verdict === "failed") return { state: verdict }
  if (verdict === "returned") return { state: "pending", attempts: { decrement: 1 } }
  return { state: "pending", visibleAt: verdict.retryAt }
}

export const settleItem =
  (queue: string, claim: string, verdict: Verdict, at: number) => async (tx: Transaction, news: News) => {
    if (verdict !== "completed") news.queues.add(queue)
    await tx.queueItem.updateMany({ where: { claim }, data: { ...changeFor(verdict), ...unclaimed, updatedAt: at } })
  }

export const forgetItems = (state: "completed" | "failed", finishedBy: number) => async (tx: Transaction) => {
  await tx.queueItem.deleteMany({ where: { state, updatedAt: { lte: finishedBy } } })
}

/** Whether some worker is handling an item now. */
export const isAnyItemTaken = async (tx: Transaction): Promise<boolean> =>
  (await tx.queueItem.count({ where: { state: "processing" } })) > 0
