/**
 * Runs a `forEach` as a sliding window of items. To the walk around it the whole loop is one call, which suspends when
 * every open item has parked, and is entered again when one of them can go on.
 */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import { reportDispatch } from "../../Action/StepIdentity.ts"
import type { Contender } from "../../contest/Contender.ts"
import { peek, settle } from "../../deferred/wait.ts"
import { SuspendOnFailure } from "../../Flow/annotations.ts"
import { suspend } from "../../Flow/suspension.ts"
import { FlowInstance } from "../../FlowRuntime/instance.ts"
import type { ItemResult, LoopRecord } from "../../FlowRuntime/loops.ts"
import { FlowRuntime } from "../../FlowRuntime/port.ts"
import type { LoopAst } from "../../graph/loops.ts"
import { adoptWaits, noteAwaiting } from "../../strand.ts"
import type { InterpreterError } from "../errors.ts"
import { always, compareMoments, failureIsObserved, joinDigest, type Moment, verdictDeferred } from "../verdict.ts"
import { collected } from "./collected.ts"
import { type Ended, type Inside, Item, type LoopHost } from "./Item.ts"
import { OpenItems } from "./OpenItems.ts"

/** How many items start before the event loop gets a turn. Items that need no step would otherwise never give it one. */
const startsInATurn = 100

/** How many finished items are read back at once. */
const pageSize = 50

/** For a runtime that keeps no record of loops. Every item is walked at every drive, and its steps replay. */
const unrecorded: LoopRecord = {
  begun: [],
  replaysFirst: false,
  nextUnfinished: (index) => index,
  fetch: () => Effect.succeed(true),
  open: () => ({ enter: (services) => services, close: () => true }),
  noteFailing: () => undefined,
  abandon: () => undefined
}

/** The flow may look for such a result in its list by identity, and would not find a cached copy. */
const hasItsItem = (value: unknown, item: unknown): boolean =>
  Predicate.isObjectOrArray(item) &&
  (value === item || (Predicate.isObjectOrArray(value) && Object.values(value).includes(item)))

export class LoopRun {
  /** The walk of an item has been refused, and so must the walk around it be. */
  refusal: InterpreterError | undefined
  readonly #ast: LoopAst
  readonly #open = new OpenItems()
  /** By index. It has a hole for each item that has no result in memory yet. */
  readonly #results: Array<unknown> = []
  readonly #failures: Array<readonly [Item, Ended]> = []
  #record: LoopRecord | undefined
  /** The items that an earlier walk began, and whether this one has entered them. */
  readonly #begun = new Map<number, boolean>()
  /** The item whose failure an earlier walk has recorded as the loop's. */
  #decider: number | undefined
  #isReplaying = true
  #next = 0
  #startsLeft = startsInATurn
  #moment: Moment = always
  #isWindingDown = false
  #onCaughtUp: () => void = () => undefined

  constructor(
    readonly host: LoopHost,
    readonly list: ReadonlyArray<unknown>
  ) {
    this.#ast = host.node.ast as LoopAst
    this.#results.length = list.length
  }

  /** `onCaughtUp` is called once all that is on record has been replayed, since no join may be decided before that. */
  run(onCaughtUp: () => void): Effect.Effect<unknown, unknown, Inside> {
    this.#onCaughtUp = onCaughtUp
    return Effect.ensuring(this.#run(), this.#open.stop())
  }

  /** Starts no more items, and no more irreversible steps. */
  windDown(): void {
    this.#isWindingDown = true
  }

  /** The open items will never go on. */
  abandon(): void {
    this.windDown()
    for (const item of this.#open.all) item.abandon()
    this.#record?.abandon()
  }

  get #isStopping(): boolean {
    return this.#isWindingDown || this.#failures.length > 0
  }

  get #placesTaken(): number {
    return this.#open.size + (this.#record?.leftOut?.size ?? 0)
  }

  #run() {
    return Effect.gen({ self: this }, function* () {
      const open = this.#open
      const record = this.#record ?? (yield* this.#openRecord())
      open.resume()
      while (true) {
        yield* this.#takeResults()
        if (this.#failures.length > 0 && open.behind.size === 0) return yield* this.#fail(record)
        if (this.#isReplaying && !this.#isStopping) this.#isReplaying = !(yield* this.#resumeItems(record))
        if (!this.#isStopping) this.#startItems(record)
        if (this.#startsLeft <= 0) yield* this.#giveWay()
        else if (open.hasNews) continue
        else if (open.running.size > 0) yield* this.#awaitNews()
        else if (this.#placesTaken > 0 || this.#isStopping) return yield* this.#park()
        else break
      }
      yield* this.#replayFinished(record)
      yield* reportDispatch({ outcome: "executed", happened: this.#moment })
      return this.#results
    })
  }

  #openRecord() {
    return Effect.gen({ self: this }, function* () {
      const { node } = this.host
      const { openLoop } = yield* FlowRuntime
      const record = (openLoop && (yield* openLoop(node, this.list))) ?? unrecorded
      if (record === "held") return yield* this.#park()
      if (record.replaysFirst) yield* this.#replayFinished(record)
      for (const index of record.begun) this.#begun.set(index, false)
      for (const index of record.leftOut ?? []) this.#begun.set(index, true)
      const verdict = failureIsObserved(node) ? Option.getOrUndefined(yield* peek(verdictDeferred(node))) : undefined
      const decider = verdict && Exit.isSuccess(verdict) ? Number(verdict.value.deciders[0]) : Infinity
      if (decider < this.list.length && record.nextUnfinished(decider) === decider) this.#decider = decider
      return (this.#record = record)
    })
  }

  #giveWay(): Effect.Effect<void> {
    this.#startsLeft = startsInATurn
    return Effect.yieldNow
  }

  #awaitNews(): Effect.Effect<void> {
    if (this.#open.behind.size === 0) this.#onCaughtUp()
    return this.#open.news.await
  }

  #park(): Effect.Effect<never, never, FlowInstance> {
    return Effect.flatMap(FlowInstance, (instance) => {
      for (const item of this.#open.parked) adoptWaits(instance, item.instance)
      return suspend(instance)
    })
  }

  #item(record: LoopRecord, index: number): Item {
    const onChange = (contender: Contender) => {
      if (contender.isAsking) contender.answer(!this.#isStopping)
      else if (this.#isStopping) this.#open.news.openUnsafe()
    }
    return new Item(this.host, index, record.open(index), onChange)
  }

  /** Gives whether the items of earlier walks have all replayed. One of them may have failed, so they go first. */
  #resumeItems(record: LoopRecord): Effect.Effect<boolean> {
    const resume = (index: number) => {
      if (!this.#begun.get(index)) this.#open.enter(this.#item(record, index), true)
      this.#begun.set(index, true)
    }
    // The recorded failure stands, unless a person has had its step tried again.
    if (this.#decider !== undefined && !(this.#decider in this.#results)) {
      resume(this.#decider)
      return Effect.succeed(false)
    }
    return Effect.gen({ self: this }, function* () {
      for (const [index, isEntered] of this.#begun) {
        if (isEntered) continue
        resume(index)
        if (--this.#startsLeft <= 0) yield* this.#giveWay()
      }
      // An item that ended meanwhile may have failed, so its result is taken first.
      return this.#open.behind.size === 0 && !this.#open.hasNews
    })
  }

  #startItems(record: LoopRecord): void {
    while (!this.#isReplaying && this.#placesTaken < this.#ast.concurrency && this.#startsLeft > 0) {
      const index = record.nextUnfinished(this.#next)
      if (index >= this.list.length) return
      this.#next = index + 1
      if (this.#begun.has(index)) continue
      this.#startsLeft--
      this.#onCaughtUp()
      this.#open.enter(this.#item(record, index), false)
    }
  }

  #takeResults(): Effect.Effect<void, InterpreterError> {
    return Effect.suspend(() => {
      for (const [item, exit] of this.#open.takeResults()) {
        if (item.refusal) return Effect.fail((this.refusal = item.refusal))
        if (Exit.isFailure(exit) && this.#ast.mode === "fail") this.#failures.push([item, exit])
        else if (item.record.close(exit)) this.#keep(this.#resultOf(item, exit))
        else this.windDown()
      }
      return Effect.void
    })
  }

  #resultOf({ index, moment }: Item, exit: Ended): ItemResult {
    const isPlain = this.#ast.mode === "fail" && Exit.isSuccess(exit)
    return [index, isPlain ? exit.value : collected(exit, this.list[index], index), moment]
  }

  #keep([index, value, moment]: ItemResult): void {
    this.#results[index] = value
    if (compareMoments(moment, this.#moment) > 0) this.#moment = moment
  }

  /** Gets back the results of the items that an earlier walk finished. Replaying them gives values their real types. */
  #replayFinished(record: LoopRecord) {
    const take = ([index, value, moment]: ItemResult) => {
      // The cache may know of items that have finished since this walk's record was read.
      if (record.nextUnfinished(index) === index) return
      const isFailure = this.#ast.mode !== "fail" && Predicate.hasProperty(value, "item")
      this.#keep([index, isFailure ? { ...value, item: this.list[index] } : value, moment])
    }
    const rest = this.#replayMissing(record)
    return record.cache?.around(take, rest) ?? rest
  }

  #replayMissing(record: LoopRecord) {
    return Effect.gen({ self: this }, function* () {
      for (let [index, fetched] = [0, 0]; index < this.list.length; index++) {
        const unfinished = record.nextUnfinished(index)
        if (index === unfinished || index in this.#results) continue
        if (index >= fetched) {
          fetched = Math.min(index + pageSize, unfinished)
          if (!(yield* record.fetch(index, fetched))) return yield* this.#park()
        }
        const item = this.#item(record, index)
        const fiber = item.fork(() => undefined)
        const exit = item.resultIn(yield* Effect.onInterrupt(Fiber.await(fiber), () => Fiber.interrupt(fiber)))
        if (item.refusal) return yield* Effect.fail((this.refusal = item.refusal))
        if (!item.record.close(exit) || !exit) return yield* this.#park()
        if (Exit.isFailure(exit) && this.#ast.mode === "fail") return yield* exit
        const result = this.#resultOf(item, exit)
        this.#keep(result)
        if (Exit.isFailure(exit) || !hasItsItem(exit.value, this.list[index])) record.cache?.add(result)
        if (--this.#startsLeft <= 0) yield* this.#giveWay()
      }
    })
  }

  /** Fails with the failure that came first. It is recorded if a catch or a race goes on from it. */
  #fail(record: LoopRecord) {
    return Effect.gen({ self: this }, function* () {
      const { node } = this.host
      // Such a flow keeps the other items as they are, for the resume to find.
      const keepsItems = Context.get((yield* FlowInstance).flow.annotations, SuspendOnFailure)
      const isDecided = this.#failures.some(([{ index }]) => index === this.#decider)
      if (!isDecided) yield* this.#awaitIrreversibleWork(keepsItems)
      const [{ index, moment }, exit] = this.#failures.reduce((first, other) =>
        compareMoments(other[0].moment, first[0].moment) < 0 ? other : first
      )
      record.noteFailing(this.#failures.map(([item]) => item.index))
      if (!isDecided && failureIsObserved(node)) {
        yield* settle(verdictDeferred(node), Exit.succeed({ join: joinDigest(node), deciders: [String(index)] }))
      }
      yield* this.#open.stop()
      if (!keepsItems) this.abandon()
      yield* reportDispatch({ outcome: "executed", happened: moment })
      return yield* exit
    })
  }

  #awaitWhile(isBusy: (item: Item) => boolean) {
    return Effect.gen({ self: this }, function* () {
      const open = this.#open
      yield* this.#takeResults()
      while (open.hasNews || [...open.running.keys()].some(isBusy)) {
        if (!open.hasNews) yield* this.#awaitNews()
        yield* this.#takeResults()
      }
    })
  }

  /**
   * Waits for the irreversible steps in flight, however long they take. An item that has taken one also has the grace
   * period for what follows, such as a receipt.
   */
  #awaitIrreversibleWork(waitsForEveryStep: boolean) {
    return Effect.gen({ self: this }, function* () {
      const work = yield* (yield* FlowRuntime).irreversibleWork ?? Effect.undefined
      let isInGrace = work !== undefined
      const endGrace = Effect.sync(() => {
        isInGrace = false
        this.#open.news.openUnsafe()
      })
      yield* Effect.forkScoped(Effect.andThen(work?.gracePeriod ?? Effect.void, endGrace))
      yield* this.#awaitWhile(
        ({ contender }) =>
          waitsForEveryStep || contender.isInFlight || (isInGrace && work?.progressOf(contender) !== "none")
      )
      if (!work || !failureIsObserved(this.host.node)) return

      // What recovers from the failure must not begin while a child or a parked step is in the middle of a payment.
      const contenders = this.#open.all.map(({ contender }) => contender)
      this.#onCaughtUp()
      const policy = { mayFinish: false, cancel: false }
      const rechecks = yield* work.awaitChildren(contenders.filter(work.hasChildren), policy)
      if (!rechecks && !contenders.some((one) => work.progressOf(one) === "unfinished")) return
      noteAwaiting(yield* FlowInstance, rechecks ?? [])
      yield* this.#awaitWhile(() => true)
      return yield* this.#park()
    }).pipe(Effect.scoped)
  }
}
