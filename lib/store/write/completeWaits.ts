/** Completing waits, and waking the runs that they belong to. */
import { isAmong, listed, prepared, type Sql, unindexed } from "../sql/index.ts"
import { wake } from "../status/index.ts"
import type { Completed, News } from "./changes.ts"
import { lockRuns } from "./locks.ts"

/** The exit of a timer, and of a wait that only says that something has happened. */
export const voidExit = JSON.stringify({ _tag: "Success", value: null })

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
