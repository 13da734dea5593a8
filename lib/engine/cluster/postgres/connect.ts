/** The cluster of all the workers on one PostgreSQL database. This folder is loaded only for PostgreSQL. */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Scope from "effect/Scope"
import { startBoss } from "../../../store/cluster/boss.ts"
import { Broadcaster } from "../../../store/cluster/Broadcaster.ts"
import { commitShared } from "../../../store/cluster/commit.ts"
import { Heartbeat } from "../../../store/cluster/Heartbeat.ts"
import { pollDatabase, retryingReads } from "../../../store/cluster/reads.ts"
import { offerAgain, RunDistributor } from "../../../store/cluster/RunDistributor.ts"
import { listWorkers, removeWorker } from "../../../store/cluster/workers.ts"
import type { PrismaClient } from "../../../store/database/Database.ts"
import type { Address } from "../../../store/database/postgres/address.ts"
import { SharedOutbox } from "../../../store/outbox/shared.ts"
import { Reader } from "../../../store/Reader.ts"
import type { Writer } from "../../../store/write/Writer.ts"
import { candidates, untried } from "../audience.ts"
import { type Cluster, type Connection, type LocalWorker, onClose, starting } from "../Cluster.ts"
import { DatabaseClock } from "./DatabaseClock.ts"
import { makeLock } from "./locks.ts"
import { Membership } from "./Membership.ts"
import { NewsFeed } from "./NewsFeed.ts"
import { Peers } from "./Peers.ts"

const offersAtOnce = 1_000

const join = Effect.fnUntraced(function* (
  client: PrismaClient,
  server: Address,
  clock: DatabaseClock,
  worker: LocalWorker
) {
  const { owner, events, now } = worker
  const log = Effect.runForkWith(yield* Effect.context())
  const boss = yield* starting(() =>
    startBoss(server, ({ message }) => log(Effect.logDebug(`pg-boss failed: ${message}`)))
  )
  yield* onClose(() => boss.stop({ graceful: false }))
  // What waits out an outage gives up only once the writer has closed, so it must be stopped after that.
  const afterWriter = yield* Scope.fork(yield* Effect.scope)

  /** This worker has parked a run for want of another, and so must wake that run if one comes. */
  let hasParkedUnserved = false
  const reads = retryingReads(client, () => writer.isClosed)
  const peers = new Peers(reads, owner, worker.describe, () => {
    distributor.reconsider()
    events.emit("workOffered", true, true)
    if (hasParkedUnserved) events.emit("mayServeMore")
    hasParkedUnserved = false
  })
  const distributor = new RunDistributor(boss, {
    ...worker,
    flows: () => peers.all.find(({ id }) => id === owner)?.flows ?? [],
    mayDrive: (need) => peers.mayDrive(need)
  })
  const sharedOutbox = new SharedOutbox()
  const writer: Writer = worker.makeWriter(commitShared(client, distributor, worker.outbox ?? sharedOutbox))
  yield* onClose(() => writer.close())
  const reader = new Reader(reads)
  const broadcaster = new Broadcaster(boss, `signalbox_${server.schema}`, owner, () => peers.isAlone)
  const membership = new Membership(new Heartbeat(boss, client, server.session), writer, worker)
  const news = new NewsFeed(
    { client, isPooled: server.isPooled, clock, peers, broadcaster, membership, sharedOutbox },
    worker
  )

  events.on("workerChanged", () => peers.changed())
  events.on("rejoined", () => {
    // A restore also removes every worker, and may have lost plans that were stored.
    reader.forgetStoredPlans()
    log(Effect.logWarning("This worker was taken for dead, and its runs were taken over. It has joined again."))
  })

  yield* Scope.provide(news.listen(), afterWriter)
  yield* starting(() => sharedOutbox.refresh(client))
  yield* membership.join()
  yield* starting(async () => {
    await writer.command(removeWorker(null, now()))
    await peers.refresh()
    // A store that was copied from SQLite has pending runs and no jobs.
    for (let after = peers.all.length === 0 ? 0 : undefined; after !== undefined;) {
      after = await writer.command(offerAgain(after, offersAtOnce))
    }
  })
  yield* Scope.provide(news.keepPolling(), afterWriter)

  const cluster: Cluster = {
    isShared: true,
    peers: () => peers.all,
    refreshPeers: peers.refresh,
    otherWorkers: async () => (await listWorkers(client)).filter(({ id }) => id !== owner),
    livenessOf: async (id) => ((await reader.hasWorker(id)) ? "alive" : "lost"),
    mayDrive: (need) => peers.mayDrive(need),
    claim: (which, argument) => writer.raw(distributor.take(which, argument)),
    whoIsLeft: (need, lastLoadedAt) =>
      Effect.map(Effect.promise(peers.refresh), () => {
        if (untried(peers.all, need).length > 0) return "another"
        hasParkedUnserved = true
        return candidates(peers.all, need).every(({ startedAt }) => startedAt < lastLoadedAt) ? "olderCode" : "nobody"
      }),
    announce: async () => {
      await membership.report()
      broadcaster.post({ hasNewFleet: true })
    },
    // The store refuses even an empty command under a lease that is no longer good.
    confirmLease: (lease) =>
      Effect.catch(
        Effect.tryPromise(() => writer.command(async () => {}, { lease })),
        () => Effect.interrupt
      ),
    lock: makeLock(writer, owner)
  }
  return { cluster, writer, reader }
})

export const connectPostgres = Effect.fnUntraced(function* (client: PrismaClient, server: Address) {
  const clock = new DatabaseClock(yield* Clock.Clock)
  // The first read also makes a connection, which leaves the time too loosely known.
  for (let reads = 0; reads < 2; reads++) yield* starting(() => clock.setBy(() => pollDatabase(client)))
  const connection: Connection = {
    clock: clock.clock,
    join: (worker) => Effect.uninterruptible(join(client, server, clock, worker))
  }
  return connection
})
