/** The worker in this process, as a cluster sees it: what it says of itself, and how it writes. */
import * as Effect from "effect/Effect"
import { identity } from "effect/Function"
import { hostname } from "node:os"
import { releaseOrphans } from "../../store/commands/recover.ts"
import type { RestoreGuard } from "../../store/database/restore/RestoreGuard.ts"
import type { Outbox } from "../../store/outbox/model.ts"
import type { Lease, News } from "../../store/write/changes.ts"
import type { Commit } from "../../store/write/commit.ts"
import { countCommits } from "../../store/write/countCommits.ts"
import { type Later, Writer } from "../../store/write/Writer.ts"
import type { LocalWorker } from "../cluster/Cluster.ts"
import type { Events } from "../cluster/Events.ts"
import type { ActiveRuns } from "./ActiveRuns.ts"
import type { Environment } from "./Environment.ts"
import { observeCommits, type Observer } from "./Observer.ts"

/** Wraps every commit. The simulation crashes the engine here, and keeps the writer's time, so that it repeats. */
export type Intercept = (commit: Commit) => Commit & { readonly later?: Later }

interface Parts extends Pick<Environment, "workerId" | "now" | "services" | "registry"> {
  readonly startedAt: number
  readonly activeRuns: ActiveRuns
  readonly events: Events
  readonly restoreGuard: RestoreGuard | undefined
  readonly intercept?: Intercept | undefined
  readonly outbox?: Outbox | undefined
  readonly observer?: Observer | undefined
}

const later: Later = (run, millis) => {
  const timer = setTimeout(run, millis)
  return () => clearTimeout(timer)
}

const passOnNews = ({ events, outbox }: Parts, news: News) => {
  events.emit("committed", news)
  events.emit("timerSet", news.dueAt)
  if (news.queues.size > 0) events.emit("itemsOffered", news.queues)
  if (news.hasNotices) outbox?.onNotices()
  if (news.changed.size > 0) events.emit("runsChanged", news.changed)
}

const makeWriter = (parts: Parts, bare: Commit) => {
  const { workerId, now, services, activeRuns, events, observer } = parts
  const claimOf = (runNo: number) => activeRuns.drives.get(runNo)?.claim
  const isDriven = (lease: Lease) => claimOf(lease.runNo)?.epoch === lease.epoch
  const commit: ReturnType<Intercept> = (parts.intercept ?? identity)(countCommits(parts.restoreGuard, bare))
  return new Writer(observer ? observeCommits(observer, claimOf, commit) : commit, {
    later: commit.later ?? later,
    onNews: (news) => passOnNews(parts, news),
    probe: () => ({ _tag: "Command", lease: undefined, run: releaseOrphans(workerId, isDriven, now()) }),
    onHealth: (failure) => {
      const log = failure ? Effect.logError(failure.message) : Effect.logInfo("The database can be written again")
      Effect.runForkWith(services)(log)
      if (failure) return void events.emit("storeFailed")
      events.emit("mayServeMore")
      // A commit that seemed to fail may have been written, and had no news.
      events.emit("runsChanged", new Set())
    }
  })
}

export const makeLocalWorker = (parts: Parts): LocalWorker => {
  const { workerId, now, startedAt, registry, activeRuns, events, outbox } = parts
  return {
    owner: workerId,
    now,
    events,
    outbox,
    code: () => registry.code,
    drives: () => activeRuns.drives.values(),
    keepPlaces: (wanted) => activeRuns.keepSparePlaces(wanted),
    makeWriter: (commit) => makeWriter(parts, commit),
    describe: () => ({
      id: workerId,
      host: hostname(),
      pid: process.pid,
      flows: JSON.stringify(registry.named().map(({ _tag }) => _tag)),
      active: activeRuns.drives.size,
      // It has no place to offer until its code is loaded.
      capacity: activeRuns.state === "waiting" ? 0 : activeRuns.capacity,
      draining: activeRuns.isStopping,
      startedAt,
      seenAt: now()
    })
  }
}
