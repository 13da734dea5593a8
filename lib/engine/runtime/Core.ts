/** The parts of one engine, wired together. */
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { identity } from "effect/Function"
import type * as Scope from "effect/Scope"
import { releaseOrphans } from "../../store/commands/recover.ts"
import type { Taker } from "../../store/commands/schedule.ts"
import { wakeUnregistered } from "../../store/commands/steer.ts"
import type { PrismaClient } from "../../store/database/Database.ts"
import type { RestoreGuard } from "../../store/database/restore/RestoreGuard.ts"
import type { Outbox } from "../../store/outbox/model.ts"
import { Reader } from "../../store/Reader.ts"
import type { News } from "../../store/write/changes.ts"
import { type Commit, commitTo } from "../../store/write/commit.ts"
import { countCommits } from "../../store/write/countCommits.ts"
import { type Later, Writer } from "../../store/write/Writer.ts"
import type { Fleet } from "../cluster/Fleet.ts"
import { Followers } from "./Followers.ts"
import { type Observer, observeCommits } from "./Observer.ts"
import { Registry } from "./code/Registry.ts"
import { Scheduler } from "./Scheduler.ts"
import { Timers } from "./Timers.ts"
import { Home } from "../workspace/Home.ts"
import { Whereabouts } from "../workspace/Whereabouts.ts"

export type Intercept = (commit: Commit) => Commit & { readonly later?: Later }

export interface Options {
  readonly maxActiveRuns: number
  readonly gracePeriod: Duration.Input
  /** A host says when all code is loaded. Without one, more may come at any time. */
  readonly isHosted: boolean
  /** Wraps every commit. The simulation crashes the engine here, and keeps the writer's time, so that it repeats. */
  readonly intercept?: Intercept | undefined
  /** Enters the code's fingerprint. A test may deploy another version of a flow whose source is the same. */
  readonly deployment?: string | undefined
  readonly outbox?: Outbox | undefined
  readonly restoreGuard?: RestoreGuard | undefined
  readonly observer?: Observer | undefined
  /** Where workspaces go. Without it they are temporary. */
  readonly workspaces?: string | undefined
}

const later: Later = (run, millis) => {
  const timer = setTimeout(run, millis)
  return () => clearTimeout(timer)
}

export class Core {
  readonly owner = crypto.randomUUID()
  readonly reader: Reader
  readonly writer: Writer
  readonly registry: Registry
  readonly whereabouts: Whereabouts
  readonly scheduler = new Scheduler(this)
  readonly timers = new Timers()
  readonly followers = new Followers()
  /** Each is told which runs a commit changed. An empty set means that any may have. */
  readonly watchers = new Set<(runNos: ReadonlySet<number>) => void>()
  /** The open scopes of parked runs that hold finalizers, by run. Nothing else of a parked run is in memory. */
  readonly heldScopes = new Map<number, Scope.Closeable>()
  readonly now: () => number
  readonly startedAt: number
  readonly taker: Taker
  /** There is one if other engines may share the database. */
  readonly fleet: Fleet | undefined
  /** Told that these queues, or any, may have an item to take. */
  onItems: (queues?: Iterable<string>) => void = () => undefined
  isClosing = false
  #wakeIsDue = false

  constructor(
    client: PrismaClient,
    readonly services: Context.Context<never>,
    readonly options: Options,
    makeFleet?: (core: Core) => Fleet
  ) {
    const clock = Context.get(services, Clock.Clock)
    this.now = () => clock.currentTimeMillisUnsafe()
    this.startedAt = this.now()
    this.taker = { owner: this.owner, now: this.now, keepPlaces: (wanted) => this.scheduler.keepSparePlaces(wanted) }
    this.fleet = makeFleet?.(this)
    const commit: ReturnType<Intercept> = (options.intercept ?? identity)(
      countCommits(options.restoreGuard, this.fleet?.commit ?? commitTo(client, options.outbox, this.taker))
    )
    this.reader = new Reader(this.fleet?.reads ?? client)
    this.registry = new Registry(`${this.owner}@${this.startedAt}`, services, () => this.changed(), options.deployment)
    this.writer = new Writer(observeCommits(this, commit), {
      later: commit.later ?? later,
      onNews: (news) => this.#hear(news),
      probe: () => ({
        _tag: "Command",
        lease: undefined,
        run: releaseOrphans(
          this.owner,
          (lease) => this.scheduler.drives.get(lease.runNo)?.claim.epoch === lease.epoch,
          this.now()
        )
      }),
      onHealth: (failure) => {
        this.fork(failure ? Effect.logError(failure.message) : Effect.logInfo("The database can be written again"))
        if (failure && this.isClosing) this.scheduler.stopWaiting()
        if (failure) return
        this.announceAndWake()
        // A commit that seemed to fail may have been written, and had no news.
        this.tellWatchers(new Set())
      }
    })
    this.whereabouts = new Whereabouts(new Home(this.writer, options.workspaces))
  }

  fork<A>(effect: Effect.Effect<A>) {
    return Effect.runForkWith(this.services)(effect)
  }

  tellWatchers(runNos: ReadonlySet<number>): void {
    for (const watcher of this.watchers) queueMicrotask(() => watcher(runNos))
  }

  /** Call it when this engine's code has changed, or it has begun or ceased to take runs. */
  changed(): void {
    this.fleet?.peers.changed()
    this.announceAndWake()
  }

  /** Tells the fleet what this engine has, and wakes the runs that lacked any of it. Calls close together count as one. */
  announceAndWake(): void {
    if (this.#wakeIsDue) return
    this.#wakeIsDue = true
    const wake = async () => {
      this.#wakeIsDue = false
      // Whoever takes a woken run must know what this worker has.
      if (this.fleet && !this.isClosing) await this.fleet.announce()
      if (this.scheduler.isOpen) await this.writer.command(wakeUnregistered(this.now()))
    }
    setImmediate(() => void wake().catch(() => undefined))
  }

  #hear(news: News): void {
    this.scheduler.hear(news)
    this.timers.arm(news.dueAt)
    if (news.queues.size > 0) this.onItems(news.queues)
    if (news.hasNotices) this.options.outbox?.onNotices()
    if (news.changed.size > 0) this.tellWatchers(news.changed)
    this.fleet?.hear(news)
  }
}
