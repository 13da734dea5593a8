/** Resuming, cancelling or quarantining many runs at once. */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import type { Principal } from "../../auth/Principal.ts"
import { EngineStatus } from "../../engine/runtime/EngineStatus.ts"
import { Refusal } from "../../engine/values/refusals.ts"
import type { Filter } from "../../store/listing/criteria.ts"
import { wordsOf } from "../../store/listing/text.ts"
import { addItems, askToStop, type BulkRow, createBulk, findBulk, findItems } from "../../store/queries/bulk.ts"
import { findRunIds } from "../../store/queries/runs.ts"
import { authorise } from "../access/permissions.ts"
import { by, reasonRequired } from "../commands/commands.ts"
import { cursorAt, type PageRequest, readPage, rowNumber } from "../paging.ts"
import { present } from "../present.ts"
import { resolveFilter, type RunFilter } from "../search/filters.ts"
import { matchPages } from "../search/runExport.ts"
import { BulkRunner, endAbandonedBulks, type Job } from "./BulkRunner.ts"

export interface BulkRequest {
  readonly action: Job["action"]
  readonly reason?: string | undefined
  readonly ids?: ReadonlyArray<string> | undefined
  readonly filter?: RunFilter | undefined
  readonly asOf?: number | undefined
  readonly atMost?: number | undefined
  readonly states?: ReadonlyArray<{ readonly id: string; readonly state: string }> | undefined
}

type State = "selecting" | "running" | "finished" | "stopped" | "interrupted"
type Outcome = "pending" | "done" | "refused"

const show = (row: BulkRow) =>
  present({ ...row, id: String(row.id), action: row.action as Job["action"], state: row.state as State })

const requireBulk = Effect.fnUntraced(function* (principal: Principal, id: string) {
  yield* authorise(principal, "steer runs")
  const find = findBulk(rowNumber(id) ?? 0)
  let row = yield* find
  if (row?.finishedAt === null && row.owner !== (yield* EngineStatus).workerId)
    row = yield* Effect.andThen(endAbandonedBulks, find)
  return (
    row ?? (yield* new Refusal({ kind: "not_found", code: "bulk_not_found", message: "No bulk command has this id." }))
  )
})

/** The runs are fixed here, so that none which comes to match later adds to a confirmed count. */
const selectAtMost = Effect.fnUntraced(function* (filter: Filter, atMost: number) {
  const matches = yield* matchPages(filter, "oldest", 1_000).pipe(
    Stream.flattenIterable,
    Stream.take(atMost + 1),
    Stream.runCollect
  )
  if (matches.length <= atMost) return yield* findRunIds(matches.map(({ no }) => no))
  const message = `More runs match now than the ${atMost} that were counted. None was touched.`
  return yield* new Refusal({ kind: "conflict", code: "more_runs_match", message })
})

export const startBulk = Effect.fnUntraced(function* (principal: Principal, request: BulkRequest) {
  yield* authorise(principal, "steer runs")
  const { action, ids, asOf = Infinity, atMost } = request
  const giver = by(principal, request.reason)
  if ((ids === undefined) === (request.filter === undefined)) {
    return yield* new Refusal({ kind: "invalid", code: "ids_or_filter", message: "Give either ids or a filter." })
  }
  // A list passes over a blank field. Here an unset variable in a script would widen the command to every run.
  const [blank] =
    Object.entries(request.filter ?? {}).find(([, value]) => value === false || wordsOf(String(value)).length === 0) ??
    []
  if (blank !== undefined) {
    const message = `The filter's "${blank}" asks nothing. Give it a value, or leave it out.`
    return yield* new Refusal({ kind: "invalid", code: "blank_filter", message })
  }
  // No run has such an id. Stored, it would be cut or mended into the id of another.
  const unfit = ids?.findIndex((id) => /[\0\p{Cs}]/u.test(id)) ?? -1
  if (unfit !== -1) {
    const message = `ids[${unfit}] has a NUL or half a surrogate pair in it.`
    return yield* new Refusal({ kind: "invalid", code: "name_invalid", message })
  }
  if (action === "quarantine" && giver.reason === undefined) return yield* reasonRequired()
  if (request.states && action !== "resume") {
    return yield* new Refusal({ kind: "invalid", code: "states_unexpected", message: "Only a resume takes states." })
  }
  const found = request.filter && (yield* resolveFilter(request.filter))
  const filter = found && { ...found, through: Math.min(found.through, asOf) }
  const confirmed = filter && atMost !== undefined ? yield* selectAtMost(filter, atMost) : undefined

  // A caller that hangs up must not leave a command recorded and never begun.
  const begin = Effect.gen(function* () {
    const { workerId: owner } = yield* EngineStatus
    const { id } = yield* createBulk({ action, actor: giver.actor, owner, createdAt: yield* Clock.currentTimeMillis })
    const recorded = ids ? [...new Set(ids)] : confirmed
    if (recorded) yield* addItems(id, recorded)
    yield* (yield* BulkRunner).launch({
      id,
      action,
      author: principal,
      by: giver,
      filter,
      states: request.states && new Map(request.states.map((seen) => [seen.id, seen.state])),
      isSelected: recorded !== undefined
    })
    return String(id)
  })
  return yield* getBulk(principal, yield* Effect.uninterruptible(begin))
})

export const getBulk = (principal: Principal, id: string) => Effect.map(requireBulk(principal, id), show)

/** The runs that are being dealt with still get their command. */
export const stopBulk = Effect.fnUntraced(function* (principal: Principal, id: string) {
  const row = yield* requireBulk(principal, id)
  yield* askToStop(row.id, { ...by(principal), at: yield* Clock.currentTimeMillis })
  return show(row)
})

export const listBulkResults = Effect.fnUntraced(function* (
  principal: Principal,
  id: string,
  request: PageRequest & { readonly outcome?: Outcome | undefined }
) {
  const bulk = yield* requireBulk(principal, id)
  const { limit, from = 0 } = yield* readPage(request)
  const rows = yield* findItems(bulk.id, from, limit + 1, request.outcome)
  return {
    items: rows
      .slice(0, limit)
      .map(({ runId, outcome, code, message }) => present({ runId, outcome: outcome as Outcome, code, message })),
    nextCursor: cursorAt(rows[limit] && rows[limit - 1]!.position)
  }
})
