/** Finds runs. */
import * as Effect from "effect/Effect"
import type { Principal } from "../../auth/Principal.ts"
import { Refusal } from "../../engine/values/refusals.ts"
import { type RunStatus, waitReasons } from "../../store/entries.ts"
import type { Filter } from "../../store/listing/criteria.ts"
import { countMatches, findMatches, type Match, type Order } from "../../store/listing/matches.ts"
import { findListed } from "../../store/listing/rows.ts"
import { findRun, type RunRow } from "../../store/queries/runs.ts"
import { authorise } from "../access/permissions.ts"
import { marksCursor, pageLimit, type PageRequest, readMarks } from "../paging.ts"
import { present } from "../present.ts"
import { showQuarantine } from "../run/quarantine.ts"
import { showWait } from "../run/waits.ts"
import { countOf, mostCounted, resolveFilter, type RunFilter } from "./filters.ts"

export const noSuchRun = (id: string) =>
  new Refusal({ kind: "not_found", code: "run_not_found", message: `No run has the id ${JSON.stringify(id)}.` })

export const requireRun = (id: string) =>
  Effect.flatMap(findRun(id), (run) => (run === undefined ? Effect.fail(noSuchRun(id)) : Effect.succeed(run)))

/** What a list shows of a run. `related` holds its parent. */
export const summarise = (run: RunRow, related: ReadonlyMap<number, RunRow>) =>
  present({
    id: run.id,
    flow: run.flow,
    status: run.status as RunStatus,
    key: run.key,
    startedBy: run.startedBy,
    parentId: related.get(run.parentNo ?? -1)?.id,
    createdAt: run.createdAt,
    startedAt: run.startedAt,
    updatedAt: run.updatedAt,
    finishedAt: run.finishedAt,
    cancelRequestedAt: run.cancelRequestedAt,
    isUndoing: (run.undoAfter !== null && run.finishedAt === null) || undefined,
    waitReason: run.waitReason,
    wakeAt: run.wakeAt,
    fault: run.fault,
    unknownOutcomes: run.unknownOutcomes,
    owedRollbacks: run.owedRollbacks
  })

/** Each run's row, and what a list shows of it. */
export const showMatches = Effect.fnUntraced(function* (matches: ReadonlyArray<Match>, filter: Filter) {
  if (matches.length === 0) return []
  const reason = filter.overdueAt === undefined ? filter.waitReason : waitReasons.approval
  const { runs, waits, quarantine, related } = yield* findListed(
    matches.map(({ no }) => no),
    reason
  )
  return runs.map((run) => {
    const wait = waits.get(run.no)
    const held = showQuarantine(quarantine.filter((row) => row.runNo === run.no))?.causes[0]
    const why = {
      wait: wait && showWait(wait, related),
      held: held && present({ cause: held.cause, message: held.message, actor: held.actor, through: held.through })
    }
    return { run, summary: { ...summarise(run, related), ...present(why) } }
  })
})

export type RunSearch = RunFilter &
  PageRequest & { readonly sort?: Order | undefined; readonly quick?: boolean | undefined }

/** One page of runs, by default the newest. */
export const listRuns = Effect.fnUntraced(function* (principal: Principal, search: RunSearch) {
  yield* authorise(principal, "read runs")
  const limit = pageLimit(search)
  const marks = yield* readMarks(search.cursor, 2)
  const filter = yield* resolveFilter(search)
  const after = marks && { no: marks[0]!, updatedAt: marks[1]! }
  const { matches, stoppedAt } = yield* findMatches(filter, search.sort ?? "newest", limit + 1, after, search.quick)
  const last = matches[limit] ? matches[limit - 1] : stoppedAt
  const items = (yield* showMatches(matches.slice(0, limit), filter)).map(({ summary }) => summary)
  return { items, nextCursor: marksCursor(last && [last.no, last.updatedAt]) }
})

export const countRuns = Effect.fnUntraced(function* (principal: Principal, asked: RunFilter) {
  yield* authorise(principal, "read runs")
  const filter = yield* resolveFilter(asked)
  return { ...countOf(yield* countMatches(filter, mostCounted + 1)), asOf: filter.through }
})
