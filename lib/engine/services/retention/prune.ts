/** One pass of retention. It works in short batches, and any number of processes may make passes at once. */
import * as Effect from "effect/Effect"
import type { WorkerRow } from "../../../store/cluster/workers.ts"
import type { PrismaClient, Transaction } from "../../../store/database/Database.ts"
import { isContention } from "../../../store/database/postgres/errors.ts"
import { yieldToEventLoop } from "../../../store/queries/query.ts"
import { deletedAtOnce, deletePlans, idlePlans, plansNamedBelow } from "../../../store/retention/plans.ts"
import { deleteLeftovers, deleteRuns, type OldRun, oldRuns, runsAtOnce } from "../../../store/retention/runs.ts"
import type { ClusterView } from "../../cluster/Cluster.ts"
import type { Events } from "../../cluster/Events.ts"
import { allWorkers } from "../../cluster/workerStatus.ts"
import type { WorkspaceHome } from "../../workspace/WorkspaceHome.ts"
import { discardWorkspaces, emptyTrash, findHome, isWithinReach } from "./files.ts"
import { forgetItemsOf } from "./items.ts"

export interface RetentionParts {
  /** Not the reader's, which would try a statement again inside a transaction that has failed. */
  readonly client: PrismaClient
  readonly cluster: ClusterView
  readonly describeSelf: () => WorkerRow
  readonly home: WorkspaceHome
  readonly events: Events
  readonly now: () => number
}

/** One short use of the database. It is not interrupted, so that a shutdown cannot close the database under it. */
const briefly = <A>(run: () => Promise<A>): Effect.Effect<A> =>
  Effect.tryPromise({ try: run, catch: (error) => error }).pipe(
    Effect.retry({ while: isContention, times: 5 }),
    Effect.orDie,
    Effect.uninterruptible,
    Effect.tap(() => Effect.promise(yieldToEventLoop))
  )

/** Deletes the runs that ended more than `keepMillis` ago and that nothing needs. `onPruned` hears of each batch. */
export const pruneRuns = Effect.fnUntraced(function* (
  parts: RetentionParts,
  keepMillis: number,
  onPruned: (runs: number) => void
) {
  const { client } = parts
  const cutoff = parts.now() - keepMillis
  const workers = yield* briefly(() => allWorkers(parts.cluster, parts.describeSelf))
  const named = [...new Set(workers.flatMap(({ flows }) => flows))]
  const home = yield* Effect.promise(() => findHome(client, parts.home))
  const removeBelongings = async (tx: Transaction, runs: ReadonlyArray<OldRun>) => {
    await forgetItemsOf(tx, runs)
    if (home) discardWorkspaces(home.path, runs)
  }
  const clearUp = Effect.gen(function* () {
    while (yield* briefly(() => deleteLeftovers(client)));
    if (home) yield* emptyTrash(home.path)
  })

  yield* clearUp
  for (const status of ["completed", "failed", "cancelled"] as const) {
    let batch: ReadonlyArray<OldRun> = []
    do {
      batch = yield* briefly(() => oldRuns(client, status, cutoff, batch.at(-1)))
      // A run whose files are on another disk is left to a worker that can delete them, until it is twice as old.
      const ours = batch.filter((run) => isWithinReach(run, home?.identity) || run.updatedAt < cutoff - keepMillis)
      const pruned = yield* briefly(() => deleteRuns(client, ours, { cutoff, named }, removeBelongings))
      if (pruned.length === 0) continue
      onPruned(pruned.length)
      parts.events.emit("runsChanged", new Set())
      yield* clearUp
    } while (batch.length === runsAtOnce)
  }
})

/** A process trusts for a short time that a plan which it has stored is still there. This is far longer. */
const planIdleMillis = 86_400_000

/** Deletes the plans that no run follows. It may read every journal. */
export const prunePlans = Effect.fnUntraced(function* (parts: RetentionParts) {
  const { client } = parts
  const since = parts.now() - planIdleMillis
  for (let after: string | undefined = ""; after !== undefined;) {
    const idle: ReadonlyArray<string> = yield* briefly(() => idlePlans(client, since, after!))
    const unused = new Set(idle)
    for (let below = Number.MAX_SAFE_INTEGER; unused.size > 0;) {
      const found = yield* briefly(() => plansNamedBelow(client, below))
      if (!found) break
      for (const digest of found.digests) unused.delete(digest)
      below = found.lowest
    }
    for (const left = [...unused]; left.length > 0;) {
      const digests = left.splice(-deletedAtOnce)
      yield* briefly(() => deletePlans(client, digests, since))
    }
    after = idle.at(-1)
  }
})
