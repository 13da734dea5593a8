/** A driver's writes to its own waits. */
import { isPostgres } from "../database/dialect.ts"
import { noteQuestions } from "../outbox/notices.ts"
import {
  columnList,
  fixed,
  type Fixed,
  type Fragment,
  given,
  isAmong,
  joinFromFew,
  listed,
  prepared,
  type Sql,
  type Truth
} from "../sql/index.ts"
import { ended } from "../status/index.ts"
import { cancelAttached } from "./cancel.ts"
import type { Completed, News, PutWait } from "./changes.ts"
import { completeWaits } from "./completeWaits.ts"

export const waitFields = [
  "name",
  "state",
  "reason",
  "wakeAt",
  "dueAt",
  "childNo",
  "detail",
  "exit",
  "openedAt",
  "settledAt",
  "settledRank",
  "loopNo",
  "itemNo"
] as const
export const waitColumns = columnList(waitFields)

const unlessDone = (column: string) =>
  `"${column}" = CASE WHEN "Wait"."state" = 'done' THEN "Wait"."${column}" ELSE excluded."${column}" END`

/** Writes the waits in `source`, which must be named `g`. A wait that is done stays done. */
export const putWaitsFrom = (source: Fixed): Fragment => fixed`
  INSERT INTO "Wait" ("runNo", "round", ${waitColumns})
  SELECT g."runNo", g."round", ${waitFields.map((field) => `g."${field}"`).join(", ")} FROM ${source}
  ORDER BY place
  ON CONFLICT ("runNo", "round", "name") DO UPDATE SET
    "reason" = excluded."reason", "wakeAt" = excluded."wakeAt", "childNo" = excluded."childNo",
    "detail" = excluded."detail", "openedAt" = excluded."openedAt",
    "loopNo" = excluded."loopNo", "itemNo" = excluded."itemNo",
    ${["state", "dueAt", "exit", "settledAt", "settledRank"].map(unlessDone).join(", ")}`

// A cancel has closed the run's waits, and none may open again.
const putStatement = prepared`${given("runNo", "epoch", "round", ...waitFields)}
  ${putWaitsFrom(fixed`given g ${joinFromFew} "Run" r ON r."no" = g."runNo"
    WHERE r."epoch" = g."epoch" AND (r."cancelRequestedAt" IS NULL OR g."state" <> 'open')`)}
  RETURNING "id", "runNo", "round", "name", "state", "dueAt", "childNo", "exit", "settledAt", "settledRank",
    EXISTS (SELECT 1 FROM "Run" WHERE "no" = "childNo" AND "status" IN ${ended}) AS "childHasEnded",
    EXISTS (SELECT 1 FROM "Run" WHERE "no" = "childNo" AND "parentNo" IS NULL) AS "childHasNoParent"`

// It changes nothing but the row's version, which is how `endAlone` learns that it has missed a wait.
const touchStatement = prepared`UPDATE "Run" SET "crashes" = "crashes" WHERE "no" ${isAmong(listed)}`

interface Written extends Completed {
  readonly id: number
  readonly state: string
  readonly dueAt: number | null
  readonly childNo: number | null
  readonly childHasEnded: Truth
  readonly childHasNoParent: Truth
}

export const putWaits = async (sql: Sql, changes: ReadonlyArray<PutWait>, news: News): Promise<void> => {
  const at = changes.at(-1)?.at ?? 0
  // Each change holds a wait's whole state, so only the last one is written, unless it would undo or alter a completion.
  const latest = new Map<string, PutWait>()
  for (const put of changes) {
    const address = `${put.lease.runNo}/${put.lease.epoch}/${put.round}/${put.wait.name}`
    const before = latest.get(address)?.wait
    const isOverruled = before?.state === "done" && (put.wait.state !== "done" || put.wait.exit !== before.exit)
    if (!isOverruled) latest.set(address, put)
  }
  const rows = [...latest.values()].map(({ lease, round, wait }) => [
    lease.runNo,
    lease.epoch,
    round,
    ...waitFields.map((field) => wait[field])
  ])
  const overdue: Array<number> = []
  const joined: Array<number> = []
  const abandoned: Array<readonly [number, number]> = []
  const written = await putStatement.query<Written>(sql, rows)
  for (const wait of written) {
    news.changed.add(wait.runNo)
    news.dueAt = Math.min(news.dueAt, wait.dueAt ?? Infinity)
    if (wait.state === "done") news.completed.push(wait)
    else if (wait.state === "closed" && wait.childNo !== null) abandoned.push([wait.runNo, wait.childNo])
    else if (wait.childHasEnded) overdue.push(wait.id)
    else if (wait.childHasNoParent) joined.push(wait.childNo!)
  }
  if (isPostgres(sql)) await touchStatement.query(sql, joined)
  await noteQuestions(sql, written, changes, news)
  await completeWaits(sql, "id", overdue, { at }, news)
  await cancelAttached(sql, abandoned, at, news)
}
