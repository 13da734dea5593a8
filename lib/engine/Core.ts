/** The parts of one engine, wired together. */
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { identity } from "effect/Function"
import type * as Scope from "effect/Scope"
import { releaseOrphans } from "../store/commands/schedule.ts"
import { wakeUnregistered } from "../store/commands/steer.ts"
import type { PrismaClient } from "../store/database/Database.ts"
import type { Outbox } from "../store/outbox/model.ts"
import { Reader } from "../store/Reader.ts"
import { type Commit, commitTo } from "../store/write/commit.ts"
import { type Later, Writer } from "../store/write/Writer.ts"
import { Followers } from "./Followers.ts"
import { Registry } from "./Registry.ts"
import { Scheduler } from "./Scheduler.ts"
import { Timers } from "./Timers.ts"

export type Intercept = (commit: Commit) => Commit & { readonly later?: Later }

export interface Options {
  readonly maxActiveRuns: number
  readonly gracePeriod: Duration.Input
  /** A host says when all code is loaded. Without one, more may come at any time. */
  readonly isHosted: boolean
  /** Wraps every commit. The simulation crashes the engine here, and keeps the writer's time, so that it repeats. */
  readonly intercept?: Intercept | undefined
  readonly outbox?: Outbox | undefined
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
  readonly scheduler = new Scheduler(this)
  readonly timers = new Timers()
  readonly followers = new Followers()
  readonly watchers = new Set<(runNos: ReadonlySet<number>) => void>()
  /** The open scopes of parked runs that hold finalizers, by run. Nothing else of a parked run is in memory. */
  readonly heldScopes = new Map<number, Scope.Closeable>()
  readonly now: () => number
  isClosing = false
  #wakeIsDue = false

  constructor(
    client: PrismaClient,
    readonly services: Context.Context<never>,
    readonly options: Options
  ) {
    const clock = Context.get(services, Clock.Clock)
    const commit: ReturnType<Intercept> = (options.intercept ?? identity)(commitTo(client, options.outbox))
    this.now = () => clock.currentTimeMillisUnsafe()
    this.reader = new Reader(client)
    this.registry = new Registry(this.owner, services, () => this.wakeUnregistered())
    this.writer = new Writer(commit, {
      later: commit.later ?? later,
      onNews: (news) => {
        this.scheduler.hear(news)
        this.timers.arm(news.dueAt)
        if (news.hasNotices) options.outbox?.onNotices()
        if (news.changed.size > 0) for (const watcher of this.watchers) queueMicrotask(() => watcher(news.changed))
      },
      probe: () => ({
        _tag: "Command",
        lease: undefined,
        run: releaseOrphans(this.owner, () => this.scheduler.drives.keys(), this.now())
      }),
      onHealth: (failure) => {
        this.fork(failure ? Effect.logError(failure.message) : Effect.logInfo("The database can be written again"))
        if (!failure) this.wakeUnregistered()
        else if (this.isClosing) this.scheduler.stopWaiting()
      }
    })
  }

  fork<A>(effect: Effect.Effect<A>) {
    return Effect.runForkWith(this.services)(effect)
  }

  /** Lets the runs that lacked a flow or an action look again. Calls close together count as one. */
  wakeUnregistered(): void {
    if (this.#wakeIsDue) return
    this.#wakeIsDue = true
    setImmediate(() => {
      this.#wakeIsDue = false
      if (this.scheduler.isOpen) this.writer.command(wakeUnregistered(this.now())).catch(() => undefined)
    })
  }
}
