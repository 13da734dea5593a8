/** One pass of retention. Each piece of it is short, and any number of processes may make passes at once. */
import * as Effect from "effect/Effect"
import type { PrismaClient, Transaction } from "../../../store/database/Database.ts"
import { isContention } from "../../../store/database/postgres/errors.ts"
import { breathe } from "../../../store/queries/query.ts"
import { deletedAtOnce, deletePlans, idlePlans, plansNamedBelow } from "../../../store/retention/plans.ts"
import { deleteLeftovers, deleteRuns, type OldRun, oldRuns, runsAtOnce } from "../../../store/retention/runs.ts"
import type { WorkerRow } from "../../../store/fleet/workers.ts"
import type { ClusterView } from "../../cluster/Cluster.ts"
import type { Events } from "../../cluster/Events.ts"
import { allWorkers } from "../../cluster/workerStatus.ts"
import type { Home } from "../../workspace/Home.ts"
import { discardWorkspaces, emptyTrash, findHome, isWithinReach } from "./files.ts"
import { forgetItemsOf } from "./items.ts"

export interface RetentionParts {
  /** Not the reader's, which would try a statement again inside a transaction that has failed. */
  readonly client: PrismaClient
  readonly cluster: ClusterView
  readonly describeSelf: () => WorkerRow
  readonly home: Home
  readonly events: Events
  readonly now: () => number
}

/** A piece that has begun is finished, so that a shutdown does not close the database under it. */
const piece = <A>(run: () => Promise<A>): Effect.Effect<A> =>
  Effect.tryPromise({ try: run, catch: (error) => error }).pipe(
    Effect.retry({ while: isContention, times: 5 }),
    Effect.orDie,
    Effect.uninterruptible,
    Effect.tap(() => Effect.promise(breathe))
  )

/** Deletes the runs that ended more than `keepMillis` ago and that nothing needs. `onPruned` hears of each batch. */
export const pruneRuns = Effect.fnUntraced(function* (
  parts: RetentionParts,
  keepMillis: number,
  onPruned: (runs: number) => void
) {
  const { client } = parts
  const cutoff = parts.now() - keepMillis
  const named = [
    ...new Set((yield* piece(() => allWorkers(parts.cluster, parts.describeSelf))).flatMap(({ flows }) => flows))
  ]
  const home = yield* Effect.promise(() => findHome(client, parts.home))
  const removeBelongings = async (tx: Transaction, runs: ReadonlyArray<OldRun>) => {
    await forgetItemsOf(tx, runs)
    if (home) discardWorkspaces(home.path, runs)
  }
  const clearUp = Effect.gen(function* () {
    while (yield* piece(() => deleteLeftovers(client)));
    if (home) yield* emptyTrash(home.path)
  })

  yield* clearUp
  for (const status of ["completed", "failed", "cancelled"] as const) {
    let batch: ReadonlyArray<OldRun> = []
    do {
      batch = yield* piece(() => oldRuns(client, status, cutoff, batch.at(-1)))
      // A worker on another disk gets a whole period more in which to remove a run together with its files.
      const ours = batch.filter((run) => isWithinReach(run, home?.identity) || run.updatedAt < cutoff - keepMillis)
      const pruned = yield* piece(() => deleteRuns(client, ours, { cutoff, named }, removeBelongings))
      if (pruned.length === 0) continue
      onPruned(pruned.length)
      parts.events.emit("runsChanged", new Set())
      yield* clearUp
    } while (batch.length === runsAtOnce)
  }
})

/** Far longer than a process takes a plan that it has stored to be still there. */
const planIdleMillis = 86_400_000

/** Deletes the plans that no run follows. It may read every journal. */
export const prunePlans = Effect.fnUntraced(function* (parts: RetentionParts) {
  const { client } = parts
  const since = parts.now() - planIdleMillis
  for (let after: string | undefined = ""; after !== undefined;) {
    const idle: ReadonlyArray<string> = yield* piece(() => idlePlans(client, since, after!))
    const unnamed = new Set(idle)
    for (let below = Number.MAX_SAFE_INTEGER; unnamed.size > 0;) {
      const found = yield* piece(() => plansNamedBelow(client, below))
      if (!found) break
      for (const digest of found.digests) unnamed.delete(digest)
      below = found.lowest
    }
    for (const left = [...unnamed]; left.length > 0;) {
      const digests = left.splice(-deletedAtOnce)
      yield* piece(() => deletePlans(client, digests, since))
    }
    after = idle.at(-1)
  }
})
