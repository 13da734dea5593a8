/**
 * The one write path. It commits everything that is ready together, and only then acknowledges each change.
 * When a commit fails, a caller from outside is told so. A driver's changes are kept, in order, and tried again,
 * because they may hold the only record of an effect that has happened.
 */
import * as Data from "effect/Data"
import type { Transaction } from "../database/Database.ts"
import { isOutage } from "../database/postgres/errors.ts"
import type { Sql } from "../sql/index.ts"
import type { Change, Command, Lease, News, Results } from "./changes.ts"
import type { Commit } from "./commit.ts"

/** A change was not acknowledged. It is not known whether it was written. */
export class StoreUnavailable extends Data.TaggedError("signalbox/StoreUnavailable")<{
  readonly message: string
  readonly cause?: unknown
}> {}

const runIsLost = () => new StoreUnavailable({ message: "Another worker has taken the run over" })

interface Owned {
  readonly lease?: Lease | undefined
}

interface Queued {
  readonly change: Change
  readonly bytes: number
  readonly onCommit?: ((result: never) => void) | undefined
  readonly resolve?: (result: never) => void
  readonly reject?: (error: StoreUnavailable) => void
}

/** Calls `run` after some real time, and gives the way to call that off. */
export type Later = (run: () => void, millis: number) => () => void

export interface Hooks {
  /** After each commit, and before its acknowledgements. */
  readonly onNews: (news: News) => void
  /** A write that shows whether the store works again. It is committed alone. */
  readonly probe: () => Change
  readonly onHealth: (failure: StoreUnavailable | undefined) => void
  readonly later: Later
}

/** The longest that bookkeeping waits for another commit to join, so that the console is never far behind. */
const longestDelayMillis = 25
const retryMillis = 250
const batchLimit = { changes: 2_000, bytes: 32 * 1024 * 1024 }

export class Writer {
  failure: StoreUnavailable | undefined
  #queue = new Set<Queued>()
  readonly #stalled = new Set<Lease>()
  #writing: Promise<void> | undefined
  #isWanted = false
  #cancelDelay: (() => void) | undefined
  #cancelRetry: (() => void) | undefined
  #probeIsDue = false
  #isClosed = false

  constructor(
    readonly commit: Commit,
    readonly hooks: Hooks
  ) {}

  get isClosed(): boolean {
    return this.#isClosed
  }

  /**
   * Resolves once the change is durable. `bytes` is roughly what it carries, where that may be much. `onCommit` is
   * called before the commit's news, so that a driver which it creates misses none of them.
   */
  submit<C extends Change>(
    change: C,
    { bytes = 0, onCommit }: { readonly bytes?: number; readonly onCommit?: (result: Results[C["_tag"]]) => void } = {}
  ): Promise<Results[C["_tag"]]> {
    return new Promise((resolve, reject) => {
      if (this.#isClosed) return reject(new StoreUnavailable({ message: "The database is closed" }))
      this.#queue.add({ change, bytes, onCommit, resolve, reject })
      this.#start()
    })
  }

  command<A>(run: (tx: Transaction, news: News) => Promise<A>, { lease }: Owned = {}): Promise<A> {
    return this.submit({ _tag: "Command", lease, run }) as Promise<A>
  }

  /** A command of raw statements, which costs far less. */
  raw<A>(
    run: (sql: Sql, news: News) => Promise<A>,
    { lease, completes }: Owned & Pick<Command, "completes"> = {}
  ): Promise<A> {
    return this.submit({ _tag: "Command", lease, run, isRaw: true, completes }) as Promise<A>
  }

  /**
   * Queues a change that nothing waits for. It is written with the next commit, or after a short delay if none comes.
   * Gives a function that takes it back, and says whether that was in time.
   */
  submitLater(change: Change & { readonly lease: Lease }, bytes = 0, onCommit?: () => void): () => boolean {
    const queued = { change, bytes, onCommit }
    if (this.#isClosed) return () => false
    this.#queue.add(queued)
    // One timer serves many commits, since setting one for each is costly.
    this.#cancelDelay ??= this.hooks.later(() => {
      this.#cancelDelay = undefined
      if (this.#queue.size > 0) this.#start()
    }, longestDelayMillis)
    return () => this.#queue.delete(queued)
  }

  /** Writes what it still can, and refuses the rest. */
  async close(): Promise<void> {
    this.#stalled.clear()
    this.#start()
    this.#isClosed = true
    await this.#writing
    this.#cancelDelay?.()
    this.#cancelRetry?.()
    for (const { reject } of this.#queue)
      reject?.(this.failure ?? new StoreUnavailable({ message: "The database is closed" }))
    this.#queue.clear()
  }

  #start(): void {
    if (this.#isClosed) return
    this.#isWanted = true
    this.#writing ??= this.#writeWhileWanted()
  }

  async #writeWhileWanted(): Promise<void> {
    while (this.#isWanted) {
      // SQLite never yields by itself. This turn lets requests in, and lets every ready driver join the batch.
      await new Promise((resolve) => setImmediate(resolve))
      this.#isWanted = false
      const batch = this.#takeBatch()
      if (batch.length > 0 && !(await this.#try(batch))) await this.#tryApart(batch)
      if (this.#probeIsDue) await this.#probe()
    }
    this.#writing = undefined
  }

  #takeBatch(): Array<Queued> {
    const batch: Array<Queued> = []
    let bytes = 0
    for (const queued of this.#queue) {
      if (queued.change.lease && this.#stalled.has(queued.change.lease)) continue
      if (batch.length === batchLimit.changes || bytes > batchLimit.bytes) {
        this.#isWanted = true
        break
      }
      this.#queue.delete(queued)
      batch.push(queued)
      bytes += queued.bytes
    }
    // V8 links the tables that a Set outgrows, which keeps all that has been in an old one from being collected young.
    if (this.#queue.size === 0) this.#queue = new Set()
    return batch
  }

  async #try(batch: ReadonlyArray<Queued>): Promise<boolean> {
    const committed = await this.commit(batch.map(({ change }) => change)).catch((cause: unknown) =>
      this.#failed(cause)
    )
    if (!committed) return false
    for (const { change, reject } of batch) if (committed.fenced?.has(change)) reject?.(runIsLost())
    for (const { change, onCommit } of batch) onCommit?.(committed.results.get(change) as never)
    this.hooks.onNews(committed.news)
    for (const { change, resolve } of batch) resolve?.(committed.results.get(change) as never)
    return true
  }

  /**
   * After a batch has failed, commits the changes of each lease or caller by themselves, so that one bad change fails
   * alone.
   */
  async #tryApart(batch: ReadonlyArray<Queued>): Promise<void> {
    const groups = new Map<Lease | Queued, Array<Queued>>()
    for (const queued of batch) {
      const owner = queued.change.lease ?? queued
      groups
        .set(owner, groups.get(owner) ?? [])
        .get(owner)!
        .push(queued)
    }
    const kept: Array<Queued> = []
    for (const group of groups.values()) {
      // An outage is no change's fault, and the batch may have been written: a caller's command must not run twice.
      if (groups.size > 1 && !isOutage(this.failure!.cause) && (await this.#try(group))) continue
      const { change, reject } = group[0]!
      if (change.lease) this.#stalled.add(change.lease)
      if (change.lease) kept.push(...group)
      else reject?.(this.failure!)
    }
    const later = [...this.#queue]
    this.#queue.clear()
    for (const queued of [...kept, ...later]) this.#queue.add(queued)
  }

  #failed(cause: unknown): undefined {
    const wasHealthy = !this.failure
    const detail = cause instanceof Error ? cause.message.trim() : String(cause)
    this.failure = new StoreUnavailable({ message: `The database cannot be written: ${detail}`, cause })
    if (wasHealthy) this.hooks.onHealth(this.failure)
    this.#cancelRetry ??= this.hooks.later(() => {
      this.#cancelRetry = undefined
      this.#stalled.clear()
      this.#probeIsDue = true
      this.#start()
    }, retryMillis)
  }

  async #probe(): Promise<void> {
    this.#probeIsDue = false
    if (this.#cancelRetry) return
    await new Promise((resolve) => setImmediate(resolve))
    if (!(await this.#try([{ change: this.hooks.probe(), bytes: 0 }]))) return
    this.failure = undefined
    this.hooks.onHealth(undefined)
  }
}
