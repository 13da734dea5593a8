/**
 * Keeps the queue items of a quarantined run from workers. An item is set aside when its turn comes, and not by the
 * quarantine itself, so it does not matter who wrote the quarantine or when the item was offered.
 */
import type { Transaction } from "../database/Database.ts"
import { hasEnded } from "../entries.ts"
import type { Run } from "../generated/sqlite/client.ts"
import { findRun } from "../runRow.ts"
import { isAmong, listed, prepared, type Sql } from "../sql/index.ts"
import type { News } from "../write/changes.ts"

/**
 * The run whose quarantine an item of this locked run must wait out, if there is one. A run may end before its item is
 * taken, and then an operator's hold on its nearest open ancestor counts.
 */
export const holderOfItems = async (tx: Transaction, run: Run): Promise<number | undefined> => {
  if (!hasEnded(run.status)) return run.status === "quarantined" ? run.no : undefined
  let nearest: Run | undefined = run
  while (nearest && hasEnded(nearest.status)) {
    nearest = nearest.parentNo === null ? undefined : await findRun(tx, "lockedNo", nearest.parentNo)
  }
  if (nearest?.status !== "quarantined") return undefined
  const holds = await tx.quarantine.count({ where: { runNo: nearest.no, cause: { in: ["operator", "ancestor"] } } })
  return holds > 0 ? nearest.no : undefined
}

const releaseStatement = prepared`UPDATE "QueueItem" SET "state" = 'pending'
  WHERE "runNo" ${isAmong(listed)} AND "state" = 'held' RETURNING "queue"`

/** Call it for every run that leaves quarantine. Its items go back to the places that they had in their queues. */
export const releaseItems = async (sql: Sql, runNos: ReadonlyArray<number>, news: News): Promise<void> => {
  for (const { queue } of await releaseStatement.query<{ queue: string }>(sql, runNos)) news.queues.add(queue)
}
