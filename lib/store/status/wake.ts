/** Telling a run that it has something to do: a wait has completed, or it is to be cancelled. */
import { isAmong, listed, prepared, type Sql } from "../sql/index.ts"
import type { News } from "../write/changes.ts"
import { ended, pendingUnlessOwned } from "./conditions.ts"

/** What every wake sets. A driver may park its run only if it has seen the latest count of `wakes`. */
export const wakeUp = `"wakes" = "wakes" + 1, "waitReason" = NULL, "wakeAt" = NULL`

const wakeStatement = prepared`UPDATE "Run" SET ${wakeUp}, "updatedAt" = ?2,
    "status" = CASE WHEN "status" = 'suspended' THEN 'pending' ELSE "status" END
  WHERE "no" ${isAmong(listed)} AND "status" NOT IN ${ended}
  RETURNING "no", "status"`

export interface RunStatusRow {
  readonly no: number
  readonly status: string
}

export const announceStatuses = (runs: ReadonlyArray<RunStatusRow>, news: News): void => {
  for (const { no, status } of runs) {
    news.changed.add(no)
    if (status === "pending") news.hasWork = true
  }
}

/** Makes parked runs pending, and stops the drivers of the others from parking on what they knew before. */
export const wake = async (sql: Sql, runNos: Iterable<number>, at: number, news: News): Promise<void> =>
  announceStatuses(await wakeStatement.query<RunStatusRow>(sql, [...new Set(runNos)], at), news)

// A cancel leaves alone a run that is undoing, and the children that its undos have started.
const isStartedByUndo = `EXISTS (SELECT 1 FROM "Run" p WHERE p."no" = c."parentNo" AND p."undoAfter" < c."parentRound")`

const cancelStatement = (
  isIncluded: string,
  isTaken = `"undoAfter" IS NULL`
) => prepared`WITH RECURSIVE family ("no") AS (
    ${listed}
    UNION SELECT c."no" FROM family f JOIN "Run" c ON c."parentNo" = f."no" WHERE ${isIncluded} AND NOT ${isStartedByUndo})
  UPDATE "Run" SET ${wakeUp}, "cancelRequestedAt" = ?2, "updatedAt" = ?2, "crashes" = 0, "status" = ${pendingUnlessOwned}
  WHERE "no" ${isAmong(`SELECT "no" FROM family`)} AND "status" NOT IN ${ended} AND "cancelRequestedAt" IS NULL
    AND ${isTaken}
  RETURNING "no"`

const cancelStatements = {
  every: cancelStatement("TRUE"),
  attached: cancelStatement(`c."attached"`),
  alone: cancelStatement("FALSE", "TRUE")
}

export type CancelReach = keyof typeof cancelStatements

/**
 * Marks these runs to be cancelled, with `every` descendant or the `attached` ones. Only a run that is marked `alone`
 * may be undoing. Gives those that were not marked yet.
 */
export const wakeToCancel = async (
  sql: Sql,
  runNos: ReadonlyArray<number>,
  descendants: CancelReach,
  at: number
): Promise<Array<number>> =>
  (await cancelStatements[descendants].query<{ no: number }>(sql, runNos, at)).map(({ no }) => no)
