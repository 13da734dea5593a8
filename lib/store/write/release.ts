/** How a driver lets go of a run, and how it ends a round. */
import { noteFailures, noteOwedRollbacks } from "../outbox/notices.ts"
import type { Appended } from "./append.ts"
import { cancelAttached, liftQuarantines } from "./cancel.ts"
import type { EndRound, News, Release, RoundEnded } from "./changes.ts"
import { given, prepared, type Sql, type Truth, unindexed } from "../sql/index.ts"
import { completeWaits } from "./wake.ts"

const isOwned = `"Run"."no" = g."runNo" AND "Run"."epoch" = g."epoch" AND "Run"."owner" IS NOT NULL`
const staysParked = `"Run"."status" = 'running' AND "Run"."wakes" = g."wakes" AND "cancelRequestedAt" IS NULL`

const releaseStatement = prepared`${given("runNo", "epoch", "status", "wakes", "waitReason", "wakeAt", "code", "heldBy", "at")}
  UPDATE "Run" SET "owner" = NULL, "crashes" = 0, "updatedAt" = g."at", "heldBy" = g."heldBy",
    "code" = COALESCE(g."code", "Run"."code"),
    "status" = CASE WHEN "Run"."status" = 'quarantined' THEN 'quarantined' WHEN ${staysParked} THEN g."status" ELSE 'pending' END,
    "waitReason" = CASE WHEN ${staysParked} THEN g."waitReason" END,
    "wakeAt" = CASE WHEN ${staysParked} THEN g."wakeAt" END
  FROM given g WHERE ${isOwned}
  RETURNING "no", "Run"."status" AS "status"`

export const release = async (sql: Sql, releases: ReadonlyArray<Release>, news: News): Promise<void> => {
  const rows = releases.map(({ lease, status, wakes, waitReason, wakeAt, code, heldBy, at }) => {
    return [lease.runNo, lease.epoch, status, wakes, waitReason, wakeAt, code, heldBy, at]
  })
  for (const run of await releaseStatement.query<{ no: number; status: string }>(sql, rows)) {
    news.changed.add(run.no)
    if (run.status === "pending") news.hasWork = true
  }
}

const ifHandoff = (then: string, otherwise: string) =>
  `CASE WHEN g."status" = 'handoff' THEN ${then} ELSE ${otherwise} END`

// What it returns spares the statements that most rounds have no need of.
const endStatement = prepared`${given("runNo", "epoch", "round", "status", "fault", "isFinal", "at")}
  UPDATE "Run" SET "updatedAt" = g."at", "fault" = g."fault", "crashes" = 0,
    "round" = "Run"."round" + ${ifHandoff("1", "0")},
    "status" = ${ifHandoff(`"Run"."status"`, `g."status"`)},
    "owner" = ${ifHandoff(`"owner"`, "NULL")},
    "finishedAt" = ${ifHandoff("NULL", `g."at"`)}
  FROM given g
  WHERE ${isOwned} AND "Run"."round" = g."round"
    AND (g."isFinal" OR ("Run"."status" = 'running' AND "cancelRequestedAt" IS NULL))
  RETURNING "no", "Run"."epoch" AS "epoch",
    EXISTS (SELECT 1 FROM "Wait" w WHERE w."runNo" = "Run"."no" AND w."round" >= "Run"."round" - 1
      AND ("finishedAt" IS NULL OR ${unindexed}w."state" = 'open')) AS "hasWaits",
    EXISTS (SELECT 1 FROM "Wait" w WHERE w."childNo" = "Run"."no") AS "isAwaited",
    EXISTS (SELECT 1 FROM "Run" c WHERE c."parentNo" = "Run"."no") AS "hasChildren"`

const closeRoundStatement = prepared`${given("runNo", "round")}
  UPDATE "Wait" SET "state" = 'closed', "dueAt" = NULL, "settledAt" = ?2 FROM given g
  WHERE "Wait"."runNo" = g."runNo" AND "Wait"."round" = g."round" AND ${unindexed}"state" = 'open'`

// A signal that its round has not used belongs to the run, and waits for a later round.
// The detail is searched as text, since PostgreSQL cannot parse JSON that has a NUL in it.
const carryStatement = prepared`${given("runNo", "round")}
  UPDATE "Wait" SET "round" = g."round" + 1, "reason" = NULL, "openedAt" = NULL, "detail" = NULL FROM given g
  WHERE "Wait"."runNo" = g."runNo" AND "Wait"."round" = g."round" AND ${unindexed}"state" = 'done' AND "name" LIKE 'WaitFor/%'
    AND COALESCE("detail", '') NOT LIKE '%"question":%' AND COALESCE("detail", '') NOT LIKE '%"readers":%'
  RETURNING "Wait"."runNo" AS "runNo"`

const oweStatement = prepared`${given("runNo", "steps")}
  UPDATE "Run" SET "owedRollbacks" = CAST(g."steps" AS INTEGER) FROM given g WHERE "Run"."no" = g."runNo"`

interface Ended {
  readonly no: number
  readonly epoch: number
  readonly hasWaits: Truth
  readonly isAwaited: Truth
  readonly hasChildren: Truth
}

export const endRounds = async (
  sql: Sql,
  ends: ReadonlyArray<EndRound>,
  entries: Array<Appended>,
  news: News
): Promise<Array<RoundEnded>> => {
  const at = ends.at(-1)?.entry.at ?? 0
  const rows = ends.map(({ lease, round, status, fault, isFinal, entry }) => {
    return [lease.runNo, lease.epoch, round, status, fault, isFinal, entry.at]
  })
  const runs = new Map((await endStatement.query<Ended>(sql, rows)).map((run) => [run.no, run]))
  const accepted = ends.flatMap((end) => {
    const run = runs.get(end.lease.runNo)
    return run && run.epoch === end.lease.epoch ? [{ ...end, ...run }] : []
  })
  const finished = accepted.filter(({ status }) => status !== "handoff")
  const withWaits = (list: typeof accepted) =>
    list.filter(({ hasWaits }) => hasWaits).map(({ no, round }) => [no, round])

  await closeRoundStatement.query(sql, withWaits(accepted), at)
  const carried = await carryStatement.query<{ runNo: number }>(
    sql,
    withWaits(accepted.filter(({ status }) => status === "handoff"))
  )
  await cancelAttached(
    sql,
    accepted.filter(({ hasChildren }) => hasChildren).map(({ no }) => [no, null]),
    at,
    news
  )
  await liftQuarantines(
    sql,
    finished.filter(({ isFinal }) => isFinal).map(({ no }) => no),
    at,
    news
  )
  await completeWaits(
    sql,
    "childNo",
    finished.filter(({ isAwaited }) => isAwaited).map(({ no }) => no),
    { at },
    news
  )
  await noteFailures(sql, finished, news)
  const owing = finished.filter(({ owedRollbacks }) => owedRollbacks)
  if (owing.length > 0) {
    await oweStatement.query(
      sql,
      owing.map(({ no, owedRollbacks }) => [no, owedRollbacks])
    )
    await noteOwedRollbacks(sql, owing, news)
  }
  for (const end of accepted) entries.push(end)

  const carriers = new Set(carried.map(({ runNo }) => runNo))
  return ends.map(({ lease }) =>
    runs.get(lease.runNo)?.epoch === lease.epoch ? { carriesSignals: carriers.has(lease.runNo) } : undefined
  )
}
