/** Who else is on the database. `single.ts` answers for SQLite, where nobody is, and `postgres/` for PostgreSQL. */
import type * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { Need } from "../../store/cluster/RunDistributor.ts"
import type { WorkerRow } from "../../store/cluster/workers.ts"
import { DatabaseError } from "../../store/database/Database.ts"
import type { Outbox } from "../../store/outbox/model.ts"
import type { Reader } from "../../store/Reader.ts"
import type { Claimant, Wanted } from "../../store/status/index.ts"
import type { Lease } from "../../store/write/changes.ts"
import type { Commit } from "../../store/write/commit.ts"
import type { Writer } from "../../store/write/Writer.ts"
import type { Peer } from "./audience.ts"
import type { Events } from "./Events.ts"

/** The questions that change nothing. */
export interface ClusterView {
  /** Whether other workers may use the database. */
  readonly isShared: boolean
  /** The live workers that runs are handed out among, as last seen. A worker that is on its own hands out none. */
  readonly peers: () => ReadonlyArray<Peer>
  readonly refreshPeers: () => Promise<void>
  /** Every other process on the database, also those that take no runs. It fails while the database is away. */
  readonly otherWorkers: () => Promise<ReadonlyArray<WorkerRow>>
  /** What has become of another process. One that is `lost` may only be frozen, and one that is `gone` has ended. */
  readonly livenessOf: (workerId: string) => Promise<"alive" | "lost" | "gone">
}

export interface Cluster extends ClusterView {
  readonly mayDrive: (need: Need) => boolean
  /** Claims the run with this number, or up to this number of pending runs. Gives how many it found. */
  readonly claim: (which: Wanted, argument: number) => Promise<number>
  /**
   * Says who is left for a run that this worker cannot drive: `another` worker, `nobody`, or `olderCode` if all who have
   * tried it started before `lastLoadedAt`, when the code that last advanced the run was loaded.
   */
  readonly whoIsLeft: (need: Need, lastLoadedAt: number) => Effect.Effect<"another" | "nobody" | "olderCode">
  /** Tells the others which flows this worker has, and whether it takes runs. */
  readonly announce: () => Promise<void>
  /** Interrupts the caller if another worker has taken the run over. */
  readonly confirmLease: (lease: Lease | undefined) => Effect.Effect<void>
  /**
   * Calls `onHeld` once no other worker has the lock, and gives the way to let go. `name` is what this worker calls
   * the lock, and `sharedId` gives what every worker does.
   */
  readonly lock: (name: string, sharedId: () => Promise<string>, onHeld: () => void) => () => void
}

/** What a cluster needs of the worker in this process. */
export interface LocalWorker extends Claimant {
  readonly events: Events
  readonly outbox: Outbox | undefined
  /** Names the code that is loaded now. */
  readonly code: () => string
  readonly describe: () => WorkerRow
  readonly drives: () => Iterable<{ readonly stop: () => void }>
  readonly makeWriter: (commit: Commit) => Writer
}

interface Joined {
  readonly cluster: Cluster
  readonly writer: Writer
  /** On PostgreSQL its reads wait out an outage. */
  readonly reader: Reader
}

/** A database that a worker has yet to join. The clock comes first, since a worker notes when it started. */
export interface Connection {
  /** Set if the worker must not go by its own machine's clock. */
  readonly clock?: Clock.Clock
  /** Takes back what dead workers held. When the scope closes, the worker leaves and its writer closes. */
  readonly join: (worker: LocalWorker) => Effect.Effect<Joined, DatabaseError, Scope.Scope>
}

/** A step of starting up, which is finished once it has begun. */
export const starting = <A>(run: () => Promise<A>): Effect.Effect<A, DatabaseError> =>
  Effect.uninterruptible(
    Effect.tryPromise({
      try: run,
      catch: (cause) => new DatabaseError({ code: "unavailable", message: (cause as Error).message, cause })
    })
  )

export const onClose = (close: () => Promise<unknown>): Effect.Effect<void, never, Scope.Scope> =>
  Effect.addFinalizer(() => Effect.promise(close))
