/** Finds the questions that a run's family has had answered. */
import type { Transaction } from "../database/Database.ts"
import { parseExit, parseWaitDetail } from "../records.ts"
import { isAmong, joinFromFew, listed, numberAt, prepared, type Sql } from "../sql/index.ts"

/** Only the latest are read, so that a long loop or a wide fan-out costs no more than a short one. */
const mostRead = 200

/** The condition of Wait_answers_of_run_idx, which spares a search the other waits of a long loop. */
const isSettledQuestion = `"state" = 'done' AND "reason" = 'approval'`

export interface Ancestor {
  readonly no: number
  readonly id: string
  readonly parentNo: number | null
  readonly parentRound: number | null
  readonly createdAt: number
  readonly undoAfter: number | null
}

// Each parent is looked up by itself. Given a join, PostgreSQL may read all runs at each step.
const ancestorsStatement = prepared`WITH RECURSIVE line ("no") AS (
    SELECT ${numberAt(0)}
    UNION SELECT (SELECT "parentNo" FROM "Run" r WHERE r."no" = line."no") FROM line WHERE line."no" IS NOT NULL
  ) SELECT "no", "id", "parentNo", "parentRound", "createdAt", "undoAfter" FROM "Run"
  WHERE "no" ${isAmong(`SELECT "no" FROM line`)} ORDER BY "no" DESC`

/** A run, then its parent, and so on up. */
export const findRunAndAncestors = (sql: Sql, runNo: number) => ancestorsStatement.query<Ancestor>(sql, [runNo])

const descendantsStatement = prepared`WITH RECURSIVE beneath AS (
    SELECT "no" FROM "Run" WHERE "parentNo" = ${numberAt(0)}
    UNION SELECT r."no" FROM beneath JOIN "Run" r ON r."parentNo" = beneath."no"
  ) SELECT "no" FROM beneath WHERE EXISTS (
    SELECT 1 FROM "Wait" WHERE "runNo" = beneath."no" AND ${isSettledQuestion}
  ) ORDER BY "no" DESC LIMIT ${mostRead}`

/** The descendants of a run that have had a question settled. */
export const findDescendantsThatAsked = async (sql: Sql, runNo: number): Promise<ReadonlyArray<number>> =>
  (await descendantsStatement.query<{ no: number }>(sql, [runNo])).map(({ no }) => no)

const latestOfRun = `SELECT "id" FROM "Wait" WHERE "runNo" = r."no" AND ${isSettledQuestion}
  ORDER BY "settledAt" DESC LIMIT ${mostRead}`

const answersStatement = prepared`SELECT w."runNo", w."round", w."detail", w."exit", r."flow",
    r."finishedAt", r."parentNo", r."parentRound"
  FROM "Run" r ${joinFromFew} "Wait" w ON w."id" ${isAmong(latestOfRun)}
  WHERE r."no" ${isAmong(listed)}
  ORDER BY w."settledAt" DESC, w."id" DESC LIMIT ${mostRead}`

interface AnswerRow {
  readonly runNo: number
  readonly round: number
  readonly detail: string | null
  readonly exit: string
  readonly flow: string
  readonly finishedAt: number | null
  readonly parentNo: number | null
  readonly parentRound: number | null
}

/** The answers that these runs have had, the latest first. */
export const findAnswers = async (sql: Sql, runNos: ReadonlyArray<number>) =>
  (await answersStatement.query<AnswerRow>(sql, runNos)).flatMap(({ detail, exit, ...place }) => {
    const { question, wordedBy } = parseWaitDetail(detail)
    const isAnswer = parseExit(exit)._tag === "Success"
    return question && isAnswer ? [{ ...place, name: question.name, wordedBy }] : []
  })

export const findWait = (client: Pick<Transaction, "wait">, runNo: number, round: number, name: string) =>
  client.wait.findUnique({ where: { runNo_round_name: { runNo, round, name } } })
