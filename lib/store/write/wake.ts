/** Completing waits, and waking the runs that they belong to. */
import type { Completed, News } from "./changes.ts"
import { lockRuns } from "./locks.ts"
import { ended } from "../status/conditions.ts"
import { isAmong, listed, prepared, type Sql, unindexed } from "../sql/index.ts"

/** The exit of a timer, and of a wait that only says that something has happened. */
export const voidExit = JSON.stringify({ _tag: "Success", value: null })

const wakeStatement = prepared`
  UPDATE "Run" SET "wakes" = "wakes" + 1, "updatedAt" = ?2, "waitReason" = NULL, "wakeAt" = NULL,
    "status" = CASE WHEN "status" = 'suspended' THEN 'pending' ELSE "status" END
  WHERE "no" ${isAmong(listed)} AND "status" NOT IN ${ended}
  RETURNING "no", "status"`

/** Makes parked runs pending, and stops the drivers of the others from parking on what they knew before. */
export const wake = async (sql: Sql, runNos: Iterable<number>, at: number, news: News): Promise<void> => {
  for (const run of await wakeStatement.query<{ no: number; status: string }>(sql, [...new Set(runNos)], at)) {
    news.changed.add(run.no)
    if (run.status === "pending") news.hasWork = true
  }
}

// A timer happened when it was due, however late it is noticed.
const completeStatement = (column: string) =>
  prepared`
  UPDATE "Wait" SET "state" = 'done', "exit" = ?3, "settledBy" = ?4, "dueAt" = NULL,
    "settledAt" = CASE WHEN "dueAt" < ?2 THEN "dueAt" ELSE ?2 END,
    "settledRank" = (SELECT "wakes" + 1 FROM "Run" WHERE "no" = "runNo")
  WHERE "${column}" ${isAmong(listed)} AND ${unindexed}"state" = 'open'
  RETURNING "runNo", "round", "name", "exit", "settledAt", "settledRank"`

const statements = { id: completeStatement("id"), childNo: completeStatement("childNo") }

/** Completes the open waits that have one of these ids, or that wait for one of these runs. */
export const completeWaits = async (
  sql: Sql,
  column: keyof typeof statements,
  values: ReadonlyArray<number>,
  completion: { readonly at: number; readonly exit?: string; readonly by?: string | undefined },
  news: News
): Promise<void> => {
  const { at, exit = voidExit, by = null } = completion
  await lockRuns(sql, column, values)
  const completed = await statements[column].query<Completed>(sql, values, at, exit, by)
  for (const wait of completed) news.completed.push(wait)
  await wake(
    sql,
    completed.map(({ runNo }) => runNo),
    at,
    news
  )
}
