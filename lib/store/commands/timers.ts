/** Firing the timers that are due. */
import { ifPostgres, numberAt, prepared, type Sql, type Truth } from "../sql/index.ts"
import type { News } from "../write/changes.ts"
import { completeWaits } from "../write/completeWaits.ts"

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
