/** Finding the questions that runs put to people. */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type { Principal } from "../../auth/Principal.ts"
import { Refusal } from "../../engine/values/refusals.ts"
import type { Transaction } from "../../store/database/Database.ts"
import { atOneMoment } from "../../store/queries/query.ts"
import { findRun } from "../../store/queries/runs.ts"
import * as Questions from "../../store/queries/tasks.ts"
import { authorise, may } from "../access/permissions.ts"
import { marksCursor, pageLimit, type PageRequest, readMarks, rowNumber } from "../paging.ts"
import { present } from "../present.ts"
import { readDirectory } from "./directory.ts"
import { barTo } from "./routing.ts"
import { showTask } from "./show.ts"

export interface TaskSearch extends PageRequest {
  readonly view?: "mine" | "all" | "answered" | undefined
  readonly q?: string | undefined
  readonly run?: string | undefined
}

const sum = (groups: ReadonlyArray<{ count: number }>) => groups.reduce((total, { count }) => total + count, 0)

export const openTo =
  (principal: Principal) =>
  ({ routing }: { readonly routing: string }): boolean =>
    barTo(principal, Questions.readRouting(routing)) === undefined

/** Narrows a selection of open questions to those that the principal may answer. */
const narrow = async (tx: Transaction, principal: Principal, selection: Questions.Selection) => {
  const groups = (await Questions.countByRouting(tx, selection)).filter(openTo(principal))
  return { selection: { ...selection, routings: groups.map(({ routing }) => routing) }, total: sum(groups) }
}

const findTasks = Effect.fnUntraced(function* (principal: Principal, request: TaskSearch, except?: number) {
  yield* authorise(principal, request.run ? "read runs" : "read tasks")
  const { view = "all", q = "" } = request
  const [limit, after] = [pageLimit(request), yield* readMarks(request.cursor, 2)]
  const only = request.run ? yield* findRun(request.run) : undefined
  if (request.run && only === undefined) return { items: [], nextCursor: null, total: 0 }

  const now = yield* Clock.currentTimeMillis
  const readsRuns = may(principal, "read runs")
  const wanted = {
    openAt: view === "answered" ? undefined : now,
    answeredBy: view === "answered" && !readsRuns ? principal.name : undefined,
    runNos: only && [only.no],
    search: { words: q.split(/\s+/).filter(Boolean).slice(0, 10), inRunId: readsRuns },
    except
  }
  return yield* atOneMoment(async (tx) => {
    const { selection, total } =
      view === "mine" || (view === "all" && !readsRuns)
        ? await narrow(tx, principal, wanted)
        : { selection: wanted, total: await Questions.countQuestions(tx, wanted) }
    const places = await Questions.findPlaces(tx, selection, limit + 1, after)
    const reading = { principal, now, directory: await readDirectory(tx) }
    const records = await Questions.findQuestions(
      tx,
      places.slice(0, limit).map(({ id }) => id)
    )
    const last = places[limit] && places[limit - 1]
    return {
      items: records.flatMap((record) => showTask(record, reading) ?? []),
      nextCursor: marksCursor(last && [last.time, last.id]),
      total
    }
  })
})

/** One page of tasks: the nearest deadline first, or the latest answer first. */
export const listTasks = (principal: Principal, request: TaskSearch) => findTasks(principal, request)

export const countTasks = Effect.fnUntraced(function* (principal: Principal) {
  yield* authorise(principal, "read tasks")
  const openAt = yield* Clock.currentTimeMillis
  const groups = yield* atOneMoment((tx) => Questions.countByRouting(tx, { openAt }))
  const mine = sum(groups.filter(openTo(principal)))
  return { mine, all: may(principal, "read runs") ? sum(groups) : mine }
})

/** A task, open or not. One that the principal may not see is refused as if it did not exist. */
export const getTask = Effect.fnUntraced(function* (principal: Principal, id: string) {
  yield* authorise(principal, "read tasks")
  const now = yield* Clock.currentTimeMillis
  const task = yield* atOneMoment(async (tx) => {
    const record = await Questions.findQuestion(tx, rowNumber(id) ?? 0)
    if (record === undefined) return undefined
    return showTask(
      record,
      { principal, now, directory: await readDirectory(tx) },
      await Questions.findAnswerFollowUp(tx, record)
    )
  })
  if (task) return task
  const message = may(principal, "read runs")
    ? `No task has the id ${JSON.stringify(id)}.`
    : "There is no such task, or it is not assigned to you."
  return yield* new Refusal({ kind: "not_found", code: "task_not_found", message })
})

/** The most pressing task that the principal may answer, other than this one. */
export const nextTask = Effect.fnUntraced(function* (principal: Principal, id: string) {
  const { items, total } = yield* findTasks(principal, { view: "mine", limit: 1 }, rowNumber(id))
  return present({ task: items[0], remaining: total })
})
