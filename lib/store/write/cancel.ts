/** Requests for cancellation. A driver carries each one out, so that rollbacks run. */
import { isPostgres } from "../database/dialect.ts"
import { type Hold, holdColumns, passHoldOn } from "../quarantine/family.ts"
import { releaseItems } from "../quarantine/heldItems.ts"
import { given, isAmong, joinFromFew, listed, prepared, type Sql, unindexed } from "../sql/index.ts"
import { type CancelReach, ended, wakeToCancel } from "../status/index.ts"
import type { News } from "./changes.ts"

const closeStatement = prepared`UPDATE "Wait" SET "state" = 'closed', "dueAt" = NULL, "settledAt" = ?2
  WHERE "runNo" ${isAmong(listed)} AND ${unindexed}"state" = 'open'`

const liftStatement = prepared`DELETE FROM "Quarantine" WHERE "runNo" ${isAmong(listed)} AND "cause" <> ?2
  RETURNING ${holdColumns}`

const closeWaitsOf = (sql: Sql, runNos: ReadonlyArray<number>, at: number) => closeStatement.query(sql, runNos, at)

/** For runs that end, or are about to. It leaves the cause `kept`. */
export const liftQuarantines = async (sql: Sql, runNos: ReadonlyArray<number>, at: number, news: News, kept = "") => {
  const lifted = await liftStatement.query<Hold>(sql, runNos, kept)
  await releaseItems(
    sql,
    lifted.map(({ runNo }) => runNo),
    news
  )
  for (const hold of lifted) if (hold.cause === "operator") await passHoldOn(sql, hold, at, news)
}

/** Asks for these runs to be cancelled, with the descendants that `wakeToCancel` says. */
export const requestCancel = async (
  sql: Sql,
  runNos: ReadonlyArray<number>,
  descendants: CancelReach,
  at: number,
  news: News
): Promise<void> => {
  const request = () => wakeToCancel(sql, runNos, descendants, at)
  let cancelled = await request()
  // A descendant may have started a child on another process while the statement waited for its row.
  for (let more = cancelled; more.length > 0 && isPostgres(sql);) cancelled = cancelled.concat((more = await request()))
  await closeWaitsOf(sql, cancelled, at)
  // A restored run may have gone further since its backup, so it is held again if it turns out to owe undos.
  await liftQuarantines(sql, cancelled, at, news, "restored")
  for (const runNo of cancelled) {
    news.changed.add(runNo)
    news.cancelled.push(runNo)
    news.hasWork = true
  }
}

const attachedStatement = prepared`${given("parentNo", "childNo")}
  SELECT c."no" FROM given g ${joinFromFew} "Run" c ON c."parentNo" = g."parentNo"
  WHERE g."childNo" IS NULL AND c."attached" AND c."status" NOT IN ${ended}
  UNION SELECT c."no" FROM given g ${joinFromFew} "Run" c ON c."no" = g."childNo"
  WHERE +c."parentNo" = g."parentNo" AND c."attached"`

/** Cancels the children that these parents began in order to wait for them: the one named, or else all. */
export const cancelAttached = async (
  sql: Sql,
  pairs: ReadonlyArray<readonly [parentNo: number, childNo: number | null]>,
  at: number,
  news: News
): Promise<void> => {
  const children = await attachedStatement.query<{ no: number }>(sql, pairs)
  await requestCancel(
    sql,
    children.map(({ no }) => no),
    "attached",
    at,
    news
  )
}
