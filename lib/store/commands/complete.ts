/** Completing a run's deferreds from outside it. The first completion stands. */
import type { Transaction } from "../database/Database.ts"
import { type Json, type WaitDetail, waitReasons } from "../entries.ts"
import type { Run, Wait } from "../generated/sqlite/client.ts"
import { parseWaitDetail } from "../records.ts"
import { maskAnswer } from "../secrets/answers.ts"
import { given, numberAt, prepared, type Sql } from "../sql/index.ts"
import { wake } from "../status/index.ts"
import type { Completed, Completion, News } from "../write/changes.ts"
import { completeWaits } from "../write/completeWaits.ts"
import { holdAdmissions, lockRuns } from "../write/locks.ts"
import { audit, lockRun, lockLiveRun, type Stamp } from "./audit.ts"
import { noteCaller } from "./reword.ts"

export type Address = Pick<Completion, "runId" | "round" | "name">

/** A completion is kept even if nothing waits for it yet, or any more. */
export const recordFrom = (source: string): string => `
  INSERT INTO "Wait" ("runNo", "round", "name", "state", "exit", "settledAt", "settledRank", "settledBy")
  SELECT "runNo", "round", "name", 'done', "exit", "settledAt", "settledRank", "settledBy" FROM ${source} WHERE TRUE
  ON CONFLICT ("runNo", "round", "name") DO UPDATE SET "state" = 'done', "dueAt" = NULL,
    "exit" = excluded."exit", "settledRank" = excluded."settledRank", "settledBy" = excluded."settledBy",
    "settledAt" = CASE WHEN "Wait"."dueAt" < excluded."settledAt" THEN "Wait"."dueAt" ELSE excluded."settledAt" END,
    "openedAt" = CASE WHEN "Wait"."state" = 'open' THEN "Wait"."openedAt" END
  WHERE "Wait"."state" <> 'done'`

const recordStatement = prepared`${given("runNo", "round", "name", "exit", "settledAt", "settledRank", "settledBy")} ${recordFrom("given")}
    RETURNING "runNo", "round", "name", "exit", "settledAt", "settledRank"`

/** Completes a deferred of a locked run's current round. Gives false if an earlier completion stands. */
const record = async (sql: Sql, run: Run, name: string, exit: string, { at, actor }: Stamp, news: News) => {
  const [completed] = await recordStatement.query<Completed>(sql, [
    [run.no, run.round, name, exit, at, run.wakes + 1, actor]
  ])
  if (!completed) return false
  news.completed.push(completed)
  await wake(sql, [run.no], at, news)
  return true
}

// One that was meant for a pruned run is dropped, or a later run with that id would take it for its own.
const earlyStatement = prepared`${given("runId", "name", "exit", "at")}
    INSERT INTO "EarlyCompletion" ("runId", "name", "exit", "at") SELECT "runId", "name", "exit", "at" FROM given
    WHERE NOT EXISTS (SELECT 1 FROM "PrunedRun" WHERE "id" = given."runId") ON CONFLICT DO NOTHING`

/** A run that has ended, or is about to, keeps a completion for its retry. No question is answered that late. */
const keepForRetry = async (sql: Sql, { runId, round, name, exit, at }: Completion) => {
  const run = (await lockRun(sql, runId))!
  if (!mayBeQuestion(name))
    await recordStatement.query(sql, [[run.no, round ?? run.round, name, exit, at, run.wakes + 1, undefined]])
}

/** Gives the reason if no open run has this id. */
export const completeDeferred =
  ({ runId, round, name, exit, at }: Completion) =>
  async (sql: Sql, news: News) => {
    let run = await lockLiveRun(sql, runId)
    if (run === "run_not_found") {
      await holdAdmissions(sql)
      run = await lockLiveRun(sql, runId)
    }
    if (run === "run_not_found" && round === undefined) await earlyStatement.query(sql, [[runId, name, exit, at]])
    else if (run === "run_ended" || run === "run_cancelling") await keepForRetry(sql, { runId, round, name, exit, at })
    else if (typeof run !== "string" && (round ?? run.round) === run.round)
      await record(sql, run, name, exit, { at }, news)
    return typeof run === "string" ? run : undefined
  }

const reasonStatement = prepared`SELECT "reason" FROM "Wait" WHERE "runNo" = ${numberAt(0)} AND "round" = ${numberAt(1)} AND "name" = ?2`

/** Questions live in the same namespace, as `<name>#<attempt>`, and a signal must not answer one in advance. */
const mayBeQuestion = (name: string) => /#\d+$/.test(name)

/** What `signal` comes to for a parked run, unless it has more to check. */
export const completionBySignal = (
  runId: string,
  name: string,
  exit: string,
  { at, actor, reason }: Stamp
): Completion | undefined => {
  // The database would mend such an id into another run's.
  if (mayBeQuestion(name) || runId.includes("\0") || !runId.isWellFormed()) return undefined
  const audited = actor === undefined ? undefined : { actor, reason, detail: JSON.stringify({ name }) }
  return { runId, round: undefined, name: `WaitFor/${name}`, exit, at, audit: audited }
}

export const signal = (runId: string, name: string, exit: string, stamp: Stamp) => async (sql: Sql, news: News) => {
  const run = await lockLiveRun(sql, runId)
  if (typeof run === "string") return run
  if (mayBeQuestion(name)) {
    const [wait] = await reasonStatement.query<Pick<Wait, "reason">>(sql, [run.no, run.round], `WaitFor/${name}`)
    if (wait?.reason !== waitReasons.event) return "signal_is_question"
  }
  if (!(await record(sql, run, `WaitFor/${name}`, exit, stamp, news))) return "already_signalled"
  await audit(sql, stamp, "signal", runId, { name })
  return undefined
}

/** Frees the name of a signal that does not fit. Its value stays on record, under another name. */
export const setSignalAside =
  (runNo: number, round: number, { name, exit }: Pick<Wait, "name" | "exit">) =>
  async (tx: Transaction) => {
    const wait = await tx.wait.findUnique({ where: { runNo_round_name: { runNo, round, name } } })
    if (wait?.exit !== exit) return
    await tx.wait.update({
      where: { id: wait.id },
      data: { name: `Former/unfit/${wait.id}`, reason: null, detail: null }
    })
  }

/** A question's deadline holds even while its run does nothing, as in quarantine. */
export const isOverdue = (wait: Wait, at: number) =>
  wait.reason === waitReasons.approval && wait.wakeAt !== null && wait.wakeAt <= at

const detailOf = (wait: Wait) => parseWaitDetail(wait.detail)

/** Whether the one who answers has seen the question as it is worded now. */
type WasShown = (detail: WaitDetail) => boolean

interface Expected {
  readonly reason: string
  readonly token: string
  readonly wasShown: WasShown
}

export const completeIfWaiting =
  (address: Address, expected: Expected, exit: string, at: number) => async (tx: Transaction, news: News) => {
    const run = await lockRun(tx, address.runId)
    const where = run && { runNo: run.no, round: address.round ?? 0, name: address.name }
    const wait = where && (await tx.wait.findUnique({ where: { runNo_round_name: where } }))
    if (wait?.state === "done") return "Existing"
    const isWaiting =
      wait?.state === "open" && wait.reason === expected.reason && detailOf(wait).token === expected.token
    if (!isWaiting || isOverdue(wait, at) || !expected.wasShown(detailOf(wait))) return "NotWaiting"
    await completeWaits(tx, "id", [wait.id], { at, exit }, news)
    return "Completed"
  }

/** The question of this wait, or why it takes no more commands. */
export const openQuestion = async (tx: Transaction, waitId: number, at: number) => {
  await lockRuns(tx, "id", [waitId])
  const wait = await tx.wait.findUnique({ where: { id: waitId } })
  const question = wait && detailOf(wait).question
  if (!question) return "task_not_found"
  if (wait.state !== "open") return "task_closed"
  if (isOverdue(wait, at)) return "task_overdue"
  const { id } = await tx.run.findUniqueOrThrow({ where: { no: wait.runNo }, select: { id: true } })
  return { wait, question, runId: id }
}

/** A longer answer is kept with its task alone. */
const longestAudited = 2_000

export const answer =
  (waitId: number, exit: string, stamp: Stamp, wasShown: WasShown) => async (tx: Transaction, news: News) => {
    const found = await openQuestion(tx, waitId, stamp.at)
    if (typeof found === "string") return found
    if (!wasShown(detailOf(found.wait))) {
      if (stamp.actor !== undefined) await noteCaller(tx, waitId, "refused", stamp.actor)
      return "question_changed"
    }
    const { name, attempt } = found.question
    await completeWaits(tx, "id", [waitId], { at: stamp.at, exit, by: stamp.actor }, news)
    const shown = exit.length <= longestAudited && {
      answer: maskAnswer(
        found.question.schema,
        (JSON.parse(exit) as { value: Json }).value,
        detailOf(found.wait).passwords
      )
    }
    await audit(tx, stamp, "answer", found.runId, { task: waitId, name, attempt, ...shown })
    return undefined
  }
