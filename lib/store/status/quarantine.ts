/** Into quarantine and out of it. The reasons are rows of `Quarantine`, which the caller writes. */
import { isAmong, listed, prepared, type Sql } from "../sql/index.ts"
import type { News } from "../write/changes.ts"
import { pendingUnlessOwned } from "./conditions.ts"
import { quarantining } from "./restore.ts"
import { wake } from "./wake.ts"

const enterStatement = prepared`UPDATE "Run" SET ${quarantining}, "updatedAt" = ?2 WHERE "no" ${isAmong(listed)}`
const leaveStatement = prepared`UPDATE "Run" SET "status" = ${pendingUnlessOwned} WHERE "no" ${isAmong(listed)}`

export const enterQuarantine = async (sql: Sql, runNos: ReadonlyArray<number>, at: number, news: News) => {
  await enterStatement.query(sql, runNos, at)
  for (const runNo of runNos) {
    news.changed.add(runNo)
    news.quarantined.push(runNo)
  }
}

export const leaveQuarantine = async (sql: Sql, runNos: ReadonlyArray<number>, at: number, news: News) => {
  await leaveStatement.query(sql, runNos)
  await wake(sql, runNos, at, news)
}
