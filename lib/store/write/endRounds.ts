/** Ending rounds, and all that follows from that: waits close, children are cancelled, and those who wait are woken. */
import { noteFailures, noteOwedRollbacks } from "../outbox/notices.ts"
import { given, prepared, type Sql, type Truth, unindexed } from "../sql/index.ts"
import { beginUndoing, endRoundUpdate } from "../status/index.ts"
import type { Appended } from "./append.ts"
import { cancelAttached, liftQuarantines } from "./cancel.ts"
import type { EndRound, News, RoundEnded } from "./changes.ts"
import { completeWaits } from "./completeWaits.ts"

const update = endRoundUpdate({
  from: "given g",
  runNo: `g."runNo"`,
  epoch: `g."epoch"`,
  round: `g."round"`,
  status: `g."status"`,
  fault: `g."fault"`,
  isFinal: `g."isFinal"`,
  at: `g."at"`
})

// It returns whether the run has waits, waiters or children, so that the statements for those can usually be skipped.
const endStatement = prepared`${given("runNo", "epoch", "round", "status", "fault", "isFinal", "at")}
  ${update}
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
  UPDATE "Wait" SET "round" = g."round" + 1, "reason" = NULL, "openedAt" = NULL, "detail" = NULL,
    "loopNo" = NULL, "itemNo" = NULL FROM given g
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

  await beginUndoing(
    sql,
    accepted.flatMap(({ no, round, undoEndsAs }) => (undoEndsAs ? [[no, round, undoEndsAs] as const] : []))
  )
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
