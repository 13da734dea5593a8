/** Carries out bulk commands in the background, a few runs at a time. Each run gets the ordinary, audited command. */
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Schedule from "effect/Schedule"
import * as Stream from "effect/Stream"
import { type Principal, rereadHolder } from "../../auth/Principal.ts"
import { RunCommands } from "../../engine/commands/RunCommands.ts"
import type { By } from "../../engine/commands/transact.ts"
import { EngineStatus } from "../../engine/runtime/EngineStatus.ts"
import { type Refusal, refusalFor } from "../../engine/values/refusals.ts"
import type { Database } from "../../store/database/Database.ts"
import type { Filter } from "../../store/listing/criteria.ts"
import { findMatchingIds } from "../../store/listing/matches.ts"
import {
  addItems,
  dropOldBulk,
  endAbandoned,
  findItems,
  isWanted,
  moveBulk,
  type Settled,
  settleItems
} from "../../store/queries/bulk.ts"
import { findHeldByAncestor } from "../../store/queries/family.ts"
import { query, yieldToEventLoop } from "../../store/queries/query.ts"
import { findRunIds } from "../../store/queries/runs.ts"
import { may } from "../access/permissions.ts"
import { matchPages } from "../search/runExport.ts"

const batchSize = 25
const keptMillis = 7 * 86_400_000

export interface Job {
  readonly id: number
  readonly action: "resume" | "cancel" | "quarantine"
  readonly author: Principal
  readonly by: By
  readonly filter: Filter | undefined
  /** For a resume that was previewed: the state that was shown of each run, by its id. */
  readonly states?: ReadonlyMap<string, string> | undefined
  /** Whether the command's runs have been recorded already. */
  readonly isSelected: boolean
}

export class BulkRunner extends Context.Service<BulkRunner, { readonly launch: (job: Job) => Effect.Effect<void> }>()(
  "signalbox/BulkRunner"
) {}

const movedOn = { code: "no_longer_matches", message: "The run had moved on, and no longer matched the filter." }

const finish = (id: number, state: string) =>
  Effect.flatMap(Clock.currentTimeMillis, (finishedAt) => moveBulk(id, { state, finishedAt }))

export const endAbandonedBulks = Effect.gen(function* () {
  yield* endAbandoned((yield* EngineStatus).workerId, yield* Clock.currentTimeMillis)
})

const command = ({ action, by, states }: Job, runId: string): Effect.Effect<void, Refusal, RunCommands> =>
  RunCommands.use((commands) =>
    action === "quarantine"
      ? commands.quarantine(runId, { ...by, reason: by.reason! })
      : commands[action](runId, by, states && (states.get(runId) ?? ""))
  )

const idsOf = (items: ReadonlyArray<{ readonly runId: string }>) => items.map(({ runId }) => runId)

/**
 * The ids of the runs of a resume that only an ancestor holds. They need no command of their own: one would be refused
 * before the ancestor's resume, and after it would retry a failed step that no preview showed.
 */
const findFreedByOthers = Effect.fnUntraced(function* ({ id, action }: Job) {
  const found = new Set<string>()
  for (let after = 0; action === "resume";) {
    const items = yield* findItems(id, after, 500)
    if (items.length === 0) break
    for (const held of yield* findHeldByAncestor(idsOf(items))) if (!held.hasOwnCause) found.add(held.id)
    after = items.at(-1)!.position
  }
  return found
})

/** Reports on those runs, once every other has had its command. */
const settleFreedByOthers = Effect.fnUntraced(function* ({ id }: Job) {
  while (true) {
    const items = yield* findItems(id, 0, 500, "pending")
    if (items.length === 0) return
    const held = new Set((yield* findHeldByAncestor(idsOf(items))).map((run) => run.id))
    const refusal = refusalFor("held_by_ancestor")
    yield* settleItems(
      id,
      items.map(({ position, runId }) => ({ position, refusal: held.has(runId) ? refusal : undefined }))
    )
  }
})

/** The runs that the command is still for. The quarantine of one run must not take its descendants out of the selection. */
const stillSelected = Effect.fnUntraced(function* ({ filter, action }: Job, ids: ReadonlyArray<string>) {
  if (!filter) return ids
  const held = action === "quarantine" ? yield* findHeldByAncestor(ids) : []
  return [...(yield* findMatchingIds(filter, ids)), ...held.map(({ id }) => id)]
})

/** Deals with the runs after this position, and gives the last one's. Gives nothing when none is left. */
const step = Effect.fnUntraced(function* (job: Job, after: number, freedByOthers: ReadonlySet<string>) {
  const batch = yield* findItems(job.id, after, batchSize)
  const items = batch.filter(({ runId }) => !freedByOthers.has(runId))
  if (items.length === 0) return batch.at(-1)?.position
  const matching = yield* stillSelected(job, idsOf(items))
  const settle = ({ position, runId }: (typeof items)[number]): Effect.Effect<Settled, never, RunCommands> =>
    !matching.includes(runId)
      ? Effect.succeed({ position, refusal: movedOn })
      : Effect.match(command(job, runId), {
          onFailure: (refusal) => ({ position, refusal }),
          onSuccess: () => ({ position, refusal: undefined })
        })
  yield* settleItems(job.id, yield* Effect.forEach(items, settle, { concurrency: "unbounded" }))
  return batch.at(-1)!.position
}, Effect.uninterruptible)

const isStillAllowed = ({ author }: Job) =>
  query(async (tx) => {
    const current = await rereadHolder(tx, author)
    return current !== undefined && may(current, "steer runs")
  })

const carryOut = Effect.fnUntraced(function* (job: Job) {
  if (job.filter && !job.isSelected) {
    yield* matchPages(job.filter, "oldest", 1_000).pipe(
      Stream.takeWhileEffect(() => isWanted(job.id)),
      Stream.runForEach((page) => Effect.flatMap(findRunIds(page.map(({ no }) => no)), (ids) => addItems(job.id, ids)))
    )
  }
  yield* moveBulk(job.id, { state: "running" })
  const freedByOthers = yield* findFreedByOthers(job)
  let last: number | undefined = 0
  while (last !== undefined && (yield* isWanted(job.id)) && (yield* isStillAllowed(job))) {
    last = yield* Effect.tap(step(job, last, freedByOthers), Effect.promise(yieldToEventLoop))
  }
  if (last === undefined && freedByOthers.size > 0) yield* settleFreedByOthers(job)
  yield* finish(job.id, last === undefined ? "finished" : "stopped")

  const longAgo = (yield* Clock.currentTimeMillis) - keptMillis
  while (yield* dropOldBulk(longAgo)) yield* Effect.promise(yieldToEventLoop)
})

/** A command whose process has gone is not taken up again, because a second resume would be a second retry. */
export const makeBulkRunner = Effect.gen(function* () {
  const services = yield* Effect.context<RunCommands | Database>()
  const scope = yield* Effect.scope
  yield* Effect.ignoreCause(endAbandonedBulks)

  // Until this is written the command shows as running, so it outwaits a database that is down.
  const giveUp = (job: Job) =>
    Effect.sandbox(finish(job.id, "interrupted")).pipe(Effect.retry(Schedule.spaced("1 second")), Effect.ignore)

  const launch = (job: Job) =>
    carryOut(job).pipe(
      Effect.catchDefect((defect) => Effect.andThen(Effect.logError("A bulk command failed", defect), giveUp(job))),
      Effect.onInterrupt(() => Effect.ignoreCause(finish(job.id, "interrupted"))),
      Effect.setContext(services),
      Effect.forkIn(scope),
      Effect.asVoid
    )
  return BulkRunner.of({ launch })
})
