/** Reads the waits that are questions, and whom each is for. */
import { tokenPrefix } from "../access/names.ts"
import type { Transaction } from "../database/Database.ts"
import {
  among,
  either,
  empty,
  type Fragment,
  holdsInAnyCase,
  integer,
  jsonIn,
  jsonObject,
  least,
  lookUp,
  numbers,
  raw,
  real,
  selectJson,
  selectRows,
  sql,
  texts,
  unindexedOnSqlite
} from "../sql/index.ts"
import { assignmentOfWait } from "./assignments.ts"
import { runsByNo } from "./runs.ts"

/** All that decides who may answer a question. */
export interface Routing {
  readonly assignees: ReadonlyArray<string>
  /** Who may not answer: the person behind the run's start, if the question excludes them. */
  readonly excluded: string | null
}

/** A field of the question, as JSON or, with `->>`, as a plain value. */
const field = (name: string, as: "->" | "->>" = "->") =>
  either(
    sql`(${jsonIn("w.detail")} ${raw(`${as} '$.question.${name}'`)})`,
    sql`(${jsonIn("w.detail")} -> 'question' ${raw(`${as} '${name}'`)})`
  )

const asText = (json: Fragment) => either(sql`(${json} || '')`, sql`${json}::text`)
const asJson = (text: Fragment) => either(sql`json(${text})`, sql`${text}::json`)

const starter = sql`(WITH RECURSIVE line("startedBy", "parentNo") AS (
    SELECT r."startedBy", r."parentNo"
    UNION SELECT p."startedBy", p."parentNo" FROM line JOIN "Run" p ON p.no = line."parentNo" WHERE line."startedBy" IS NULL
  ) SELECT max("startedBy") FROM line)`

const prefix = raw(`'${tokenPrefix}'`)

const personBehindStart = sql`(SELECT coalesce(t.owner, s.name) FROM (SELECT ${starter} AS name) s
  LEFT JOIN "ApiToken" t ON t.name = substr(s.name, length(${prefix}) + 1) AND s.name = ${prefix} || t.name)`

/** The JSON of `Routing`. Many questions share one, so a list judges each distinct text once, and selects by it. */
const routing = asText(sql`${jsonObject}(
  'assignees', ${asJson(sql`coalesce(a.assignees, ${asText(field("assignees"))}, '[]')`)},
  'excluded', CASE WHEN ${asText(field("excludeStarter"))} = 'true' THEN ${personBehindStart} END)`)

const withRunAndAssignment = sql`${lookUp("Run", "r", sql`r.no = w."runNo"`)} LEFT JOIN "Assignment" a ON ${assignmentOfWait}`

export const readRouting = (text: string) => JSON.parse(text) as Routing

/** Which questions to read. */
export interface Selection {
  /** Those that are open at this time or, without one, those that were answered. */
  readonly openAt: number | undefined
  readonly runNos?: ReadonlyArray<number> | undefined
  readonly routings?: ReadonlyArray<string> | undefined
  readonly answeredBy?: string | undefined
  readonly except?: number | undefined
  /** Each word must be in the question's name, prompt, context or flow or, if `inRunId`, its run's id. */
  readonly search?: { readonly words: ReadonlyArray<string>; readonly inRunId: boolean } | undefined
}

const matching = ({ words, inRunId }: NonNullable<Selection["search"]>) => {
  const lineBreak = either(sql`char(10)`, sql`chr(10)`)
  const wording = sql`COALESCE(${jsonIn("w.detail")} ->> 'searchText',
    concat_ws(${lineBreak}, ${field("prompt", "->>")}, ${asText(field("context"))}))`
  const text = sql`concat_ws(${lineBreak}, ${field("name", "->>")}, ${wording}, r.flow, ${inRunId ? sql`r.id` : sql`NULL`})`
  return words.reduce((all, word) => sql`${all} AND ${holdsInAnyCase(text, word)}`, empty)
}

/** Where runs are named, an index of every question must not be preferred to that of their waits. */
const column = (name: string, { runNos }: Pick<Selection, "runNos">) =>
  sql`${runNos ? unindexedOnSqlite : empty}w.${raw(name)}`

const selected = ({ openAt, runNos, routings, answeredBy, except, search }: Selection): Fragment => sql`
  FROM "Wait" w ${withRunAndAssignment} WHERE ${column("reason", { runNos })} = 'approval' AND ${field("name")} IS NOT NULL
  AND ${column("state", { runNos })} = ${
    openAt === undefined
      ? sql`'done' AND ${jsonIn("w.exit")} ->> '_tag' = 'Success'`
      : sql`'open' AND (w."wakeAt" IS NULL OR w."wakeAt" > ${openAt})`
  }
  ${runNos ? sql`AND w."runNo" IN ${among(numbers(runNos))}` : empty}
  ${routings ? sql`AND ${routing} IN ${among(texts(routings))}` : empty}
  ${answeredBy === undefined ? empty : sql`AND w."settledBy" = ${answeredBy}`}
  ${except === undefined ? empty : sql`AND w.id <> ${except}`}
  ${search ? matching(search) : empty}`

export const countQuestions = (tx: Transaction, selection: Selection) =>
  selectJson<number>(tx, sql`(SELECT count(*) ${selected(selection)})`)

export const countByRouting = (tx: Transaction, selection: Selection) =>
  selectRows<{ routing: string; count: number }>(
    tx,
    ["routing", "count"],
    sql`SELECT ${routing} AS routing, count(*) AS "count" ${selected(selection)} GROUP BY 1`
  )

export const findRoutings = (tx: Transaction, selection: Selection) =>
  selectRows<{ id: number; runNo: number; routing: string }>(
    tx,
    ["id", "runNo", "routing"],
    sql`SELECT w.id, w."runNo", ${routing} AS routing ${selected(selection)}`
  )

/** Questions with no deadline, or one beyond any date, come last. */
const lastOfAll = 9e15

/** The places of up to `limit` questions past `after`: the nearest deadline first, or the latest answer first. */
export const findPlaces = (tx: Transaction, selection: Selection, limit: number, after?: ReadonlyArray<number>) => {
  const [time, beyond, order] =
    selection.openAt === undefined
      ? [sql`w."settledAt"`, sql`<`, sql`DESC`]
      : [sql`CAST(${least}(coalesce(w."wakeAt", ${lastOfAll}), ${lastOfAll}) AS BIGINT)`, sql`>`, sql`ASC`]
  return selectRows<{ time: number; id: number }>(
    tx,
    ["time", "id"],
    sql`SELECT ${time} AS "time", w.id ${selected(selection)}
      ${after ? sql`AND (${time}, w.id) ${beyond} (${real(after[0]!)}, ${real(after[1]!)})` : empty}
      ORDER BY 1 ${order}, 2 ${order} LIMIT ${integer(limit)}`
  )
}

interface Routed {
  readonly id: number
  readonly routing: string
  readonly startedBy: string | null
  readonly actor: string | null
  readonly reason: string | null
  readonly at: number
}

/** These waits in this order, each with its run and all that routes it. */
export const findQuestions = async (tx: Transaction, ids: ReadonlyArray<number>) => {
  const rows = await selectRows<Routed>(
    tx,
    ["id", "routing", "startedBy", "actor", "reason", "at"],
    sql`SELECT w.id, ${routing} AS routing, ${starter} AS "startedBy", a.actor, a.reason, a.at
      FROM ${numbers(ids)} AS wanted ${lookUp("Wait", "w", sql`w.id = wanted.value`)} ${withRunAndAssignment} ORDER BY wanted.place`
  )
  const found = await tx.wait.findMany({ where: { id: { in: [...ids] } } })
  const waits = new Map(found.map((wait) => [wait.id, wait]))
  const runs = await runsByNo(
    tx,
    found.map(({ runNo }) => runNo)
  )
  return rows.map(({ id, routing, startedBy, actor, reason, at }) => {
    const wait = waits.get(id)!
    const assignment = actor === null ? undefined : { actor, reason, at }
    return { wait, run: runs.get(wait.runNo)!, routing: readRouting(routing), startedBy, assignment }
  })
}

export const findQuestion = async (tx: Transaction, id: number) => (await findQuestions(tx, [id])).at(0)

export type QuestionRecord = NonNullable<Awaited<ReturnType<typeof findQuestion>>>

/** What came with a question's answer, and after it: the comment, and the wait of the next attempt. */
export const findAnswerFollowUp = async (tx: Transaction, { wait, run }: QuestionRecord) => {
  const name = wait.name.replace(/\d+$/, (attempt) => String(Number(attempt) + 1))
  const again = await tx.wait.findFirst({ where: { runNo: run.no, round: wait.round, name, detail: { not: null } } })
  const given = await tx.audit.findFirst({
    where: { runId: run.id, action: "answer", detail: { startsWith: `{"task":${wait.id},` } }
  })
  return { comment: given?.reason, askedAgainAs: again?.id }
}
