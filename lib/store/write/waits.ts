/** A driver's writes to its own waits. */
import { noteQuestions } from "../outbox/notices.ts"
import { cancelAttached } from "./cancel.ts"
import type { Completed, News, PutWait } from "./changes.ts"
import { ended, query, type Sql, statement, type Truth } from "./sql.ts"
import { completeWaits } from "./wake.ts"

const fields = [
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
  "settledRank"
] as const
export const waitColumns = fields.map((field) => `"${field}"`).join(", ")

const unlessDone = (column: string) =>
  `"${column}" = CASE WHEN "Wait"."state" = 'done' THEN "Wait"."${column}" ELSE excluded."${column}" END`

// A cancel has closed the run's waits, and none may open again.
const putStatement = statement(
  ({ given, join }) => `${given("runNo", "epoch", "round", ...fields)}
  INSERT INTO "Wait" ("runNo", "round", ${waitColumns})
  SELECT g."runNo", g."round", ${fields.map((field) => `g."${field}"`).join(", ")}
  FROM given g ${join} "Run" r ON r."no" = g."runNo"
  WHERE r."epoch" = g."epoch" AND (r."cancelRequestedAt" IS NULL OR g."state" <> 'open')
  ORDER BY position
  ON CONFLICT ("runNo", "round", "name") DO UPDATE SET
    "reason" = excluded."reason", "wakeAt" = excluded."wakeAt", "childNo" = excluded."childNo",
    "detail" = excluded."detail", "openedAt" = excluded."openedAt",
    ${["state", "dueAt", "exit", "settledAt", "settledRank"].map(unlessDone).join(", ")}
  RETURNING "id", "runNo", "round", "name", "state", "dueAt", "childNo", "exit", "settledAt", "settledRank",
    EXISTS (SELECT 1 FROM "Run" WHERE "no" = "childNo" AND "status" IN ${ended}) AS "childHasEnded"`
)

interface Written extends Completed {
  readonly id: number
  readonly state: string
  readonly dueAt: number | null
  readonly childNo: number | null
  readonly childHasEnded: Truth
}

export const putWaits = async (sql: Sql, changes: ReadonlyArray<PutWait>, news: News): Promise<void> => {
  const at = changes.at(-1)?.at ?? 0
  // Each change holds a wait's whole state, so the last one stands for those before it, but for a completion.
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
    ...fields.map((field) => wait[field])
  ])
  const overdue: Array<number> = []
  const abandoned: Array<readonly [number, number]> = []
  const written = await query<Written>(sql, putStatement, rows)
  for (const wait of written) {
    news.changed.add(wait.runNo)
    news.dueAt = Math.min(news.dueAt, wait.dueAt ?? Infinity)
    if (wait.state === "done") news.completed.push(wait)
    else if (wait.state === "closed" && wait.childNo !== null) abandoned.push([wait.runNo, wait.childNo])
    else if (wait.childHasEnded) overdue.push(wait.id)
  }
  await noteQuestions(sql, written, changes, news)
  await completeWaits(sql, "id", overdue, { at }, news)
  await cancelAttached(sql, abandoned, at, news)
}
