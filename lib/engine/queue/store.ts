/** Effect's `PersistedQueueStore`, in the engine's database. An idle worker sleeps until it is told of an item. */
import * as Cause from "effect/Cause"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Latch from "effect/Latch"
import { isDeadLetterCause, PersistedQueueError, type PersistedQueueStore } from "effect/persistence/PersistedQueue"
import * as Semaphore from "effect/Semaphore"
import { setTimeout } from "node:timers/promises"
import { TokenParsed } from "../../flow/deferred/token.ts"
import { withdrawn } from "../../flow/queue/model.ts"
import type { Transaction } from "../../store/database/Database.ts"
import { claimItem, forgetItems, offerItem, settleItem, type Verdict } from "../../store/queue/items.ts"
import type { News } from "../../store/write/changes.ts"
import type { Writer } from "../../store/write/Writer.ts"
import type { Events } from "../cluster/Events.ts"
import { type LoadedCode, OwnLoadedCode } from "../runtime/code/Registry.ts"
import type { Environment } from "../runtime/Environment.ts"
import { CurrentRound } from "../runtime/round/Round.ts"
import { parseExecutionId } from "../../flow/roundIds.ts"
import { writeDefect } from "../values/exits.ts"
import { boundedJson, checkName } from "../values/limits.ts"
import { getOrCreate } from "../values/maps.ts"

type Store = PersistedQueueStore["Service"]
type TakeOptions = Parameters<Store["take"]>[0]

const resettleMillis = 250

/** Damaged JSON becomes a value that fits no schema, so the worker treats it like any item that fails to decode. */
const parse = (element: string | null): unknown => {
  try {
    return JSON.parse(element ?? "")
  } catch {
    return { "signalbox/damaged": true }
  }
}

/** The id of a `DurableQueue`'s item is the token of the deferred that its caller awaits. */
const callerOfItem = (queue: string) => (id: string) => {
  const token = Effect.runSyncExit(TokenParsed.parse(id))
  const isAwaited = Exit.isSuccess(token) && token.value.deferredName.startsWith(`${queue}/`)
  return isAwaited ? { ...parseExecutionId(token.value.executionId), name: token.value.deferredName } : undefined
}

const withdrawnExit = writeDefect(withdrawn).text

/** The idle workers of one queue. `front` admits one of them, and `news` opens when an item is offered. */
const newLine = () => ({ news: Latch.makeUnsafe(false), front: Semaphore.makeUnsafe(1) })

interface Parts extends Pick<Environment, "workerId" | "now"> {
  readonly writer: Writer
  readonly events: Events
}

/** `serving` is open while workers may be given items. */
export const makeQueueStore = ({ writer, events, workerId, now }: Parts, serving: Latch.Latch): Store => {
  const lines = new Map<string, ReturnType<typeof newLine>>()
  events.on("itemsOffered", (queues = lines.keys()) => {
    for (const queue of queues) lines.get(queue)?.news.openUnsafe()
  })

  const command = <A>(run: (tx: Transaction, news: News) => Promise<A>) =>
    Effect.tryPromise({
      try: () => writer.command(run),
      catch: (cause) => new PersistedQueueError({ message: (cause as Error).message, cause })
    })

  /** Retries in the background while the store is down, or the item would stay claimed until the next start. */
  const settle = (queue: string, claim: string, verdict: Verdict): Promise<void> =>
    writer.command(settleItem(queue, claim, verdict, now())).catch(() => {
      if (!writer.isClosed) void setTimeout(resettleMillis, 0, { ref: false }).then(() => settle(queue, claim, verdict))
    })

  const verdictOn = (
    options: TakeOptions,
    attempts: number,
    exit: Exit.Exit<unknown, unknown>
  ): Effect.Effect<Verdict> => {
    if (Exit.isSuccess(exit)) return Effect.succeed("completed")
    if (Cause.hasInterruptsOnly(exit.cause)) return Effect.succeed("returned")
    if (isDeadLetterCause(exit.cause) || attempts >= options.maxAttempts) return Effect.succeed("failed")
    return Effect.map(options.retryDelay(attempts), (delay) => ({
      retryAt: Math.min(now() + Duration.toMillis(delay), Number.MAX_SAFE_INTEGER)
    }))
  }

  const claimNext = Effect.fnUntraced(function* (options: TakeOptions) {
    const { name, maxAttempts } = options
    const claim = crypto.randomUUID()
    const taker = { owner: workerId, claim, maxAttempts, callerOf: callerOfItem(name), withdrawn: withdrawnExit }
    const found = yield* Effect.tapError(
      command(claimItem(name, taker, now())),
      // A commit that seemed to fail may have been written.
      () => Effect.promise(() => settle(name, claim, "returned"))
    )
    if (typeof found === "number") return found
    yield* Effect.addFinalizer((exit) =>
      Effect.flatMap(verdictOn(options, found.attempts, exit), (verdict) =>
        Effect.promise(() => settle(name, claim, verdict))
      )
    )
    return { ...found, element: parse(found.element) }
  }, Effect.uninterruptible)

  const awaitItem = Effect.fnUntraced(function* (options: TakeOptions, news: Latch.Latch, loadedCode?: LoadedCode) {
    const scope = yield* Effect.scope
    if (loadedCode) yield* Effect.addFinalizer(() => Effect.sync(() => loadedCode.busyQueueWorkers.delete(scope)))
    while (true) {
      yield* serving.await
      if (loadedCode?.isRetired) return undefined
      news.closeUnsafe()
      loadedCode?.busyQueueWorkers.add(scope)
      const found = yield* claimNext(options)
      if (typeof found !== "number") return found
      loadedCode?.busyQueueWorkers.delete(scope)
      yield* found === Infinity ? news.await : Effect.raceFirst(news.await, Effect.sleep(found - now()))
    }
  })

  return {
    offer: Effect.fnUntraced(function* ({ name: queue, id, element, delay, deduplicate }) {
      checkName("The name of a queue", queue)
      checkName("The id of a queue's item", id)
      const item = {
        queue,
        id,
        element: boundedJson(`An item of the queue "${queue}"`, element),
        visibleAt: now() + (delay ? Duration.toMillis(delay) : 0),
        runNo: (yield* CurrentRound)?.address.lease.runNo
      }
      const offered = command(offerItem(item, deduplicate === "untilExecuted", now()))
      // A commit that seemed to fail may have been written.
      yield* Effect.uninterruptible(
        Effect.onError(offered, () => Effect.sync(() => events.emit("itemsOffered", [queue])))
      )
    }),
    take: Effect.fnUntraced(function* (options) {
      // A step that takes an item must be able to finish on the code that it began on.
      const loadedCode = (yield* CurrentRound) ? undefined : yield* OwnLoadedCode
      if (loadedCode) yield* loadedCode.begun.await
      const line = getOrCreate(lines, options.name, newLine)
      // Only the taker at the front looks, so an item costs the same however many are idle.
      const item = yield* line.front.withPermit(awaitItem(options, line.news, loadedCode))
      // A worker whose code has been replaced ends with its Layer.
      return item ?? (yield* Effect.never)
    }),
    cleanup: Effect.fnUntraced(function* ({ timeToLive, failedTimeToLive }) {
      yield* command(forgetItems("completed", now() - Duration.toMillis(timeToLive)))
      if (failedTimeToLive) yield* command(forgetItems("failed", now() - Duration.toMillis(failedTimeToLive)))
    })
  }
}
