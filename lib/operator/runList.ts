/** Finds runs. */
import * as Effect from "effect/Effect"
import type { Principal } from "../auth/Principal.ts"
import { Refusal } from "../engine/Control.ts"
import type { RunStatus } from "../store/entries.ts"
import { findRun, findRuns, type RunRow } from "../store/queries/runs.ts"
import { authorise } from "./access.ts"
import { cursorAt, type PageRequest, readPage } from "./paging.ts"
import { present } from "./present.ts"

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
    waitReason: run.waitReason,
    wakeAt: run.wakeAt,
    fault: run.fault,
    unknownOutcomes: run.unknownOutcomes
  })

export interface RunSearch extends PageRequest {
  readonly status?: RunStatus | undefined
  readonly flow?: string | undefined
  /** Part of an id or key. */
  readonly q?: string | undefined
}

/** One page of runs, newest first. */
export const listRuns = Effect.fnUntraced(function* (principal: Principal, search: RunSearch) {
  yield* authorise(principal, "read runs")
  const { limit, from } = yield* readPage(search)
  const filter = { status: search.status, flow: search.flow || undefined, text: search.q?.trim() || undefined }
  const { runs, parents, next } = yield* findRuns(filter, limit, from)
  return { items: runs.map((run) => summarise(run, parents)), nextCursor: cursorAt(next) }
})
