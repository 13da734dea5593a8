/** Drives a walk: gives each call a fiber of its own, and ends when the root settles or all that is left is parked. */
import * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as Latch from "effect/Latch"
import * as Option from "effect/Option"
import { type DispatchOutcome, DispatchReport, DispatchSite } from "../Action/StepIdentity.ts"
import { UnfitPayload } from "../codec.ts"
import { type Contender, CurrentContender } from "../contest/Contender.ts"
import { peek, settle } from "../deferred/wait.ts"
import { SuspendOnFailure } from "../Flow/annotations.ts"
import { isSuspension, suspend } from "../Flow/suspension.ts"
import { FlowInstance } from "../FlowRuntime/instance.ts"
import type { IrreversibleWork } from "../FlowRuntime/irreversibleWork.ts"
import { FlowRuntime } from "../FlowRuntime/port.ts"
import type { NodeListener } from "../FlowRuntime/records.ts"
import { graphOfItem, type ListEntry } from "../graph/loops.ts"
import type { ItemRecord } from "../FlowRuntime/loops.ts"
import type { Graph, GraphNode } from "../graph/model.ts"
import { adoptWaits, type Instance, makeStrand, noteAwaiting } from "../strand.ts"
import { call, isWait } from "./calls.ts"
import { sealedOnly } from "./earlyStart.ts"
import type { Refuse } from "./errors.ts"
import type { LoopHost } from "./loop/Item.ts"
import { LoopRun } from "./loop/LoopRun.ts"
import { NodeLog } from "./NodeLog.ts"
import type { Lookup } from "./preflight.ts"
import { type Arena, Rivals } from "./Rivals.ts"
import {
  always,
  compareMoments,
  decidersOf,
  failureIsObserved,
  racesAround,
  type Settled,
  type Verdict,
  verdictDeferred
} from "./verdict.ts"
import { type Driver, Walk } from "./Walk.ts"

type Services = Context.Context<FlowRuntime | FlowInstance>
type Running = Fiber.Fiber<unknown, unknown>

interface Work {
  readonly node: GraphNode
  readonly launch: () => void
}

/** What the driver of one item of a loop is told. */
interface InLoop {
  readonly outer: Walk
  readonly entry: ListEntry
  readonly keptResultOf: ItemRecord["keptResultOf"]
  /** Called whenever the walk has replayed all that is on record, and waits. */
  readonly onCaughtUp: () => void
}

/** How many calls start before the event loop gets a turn, in which requests are served and finished steps let go. */
const launchesInATurn = 250

const byPriority = (a: Work, b: Work) => b.node.priority - a.node.priority

/** Tells the runtime of a graph, and gives the driver that is to walk it. */
export const makeDriver = Effect.fnUntraced(function* (graph: Graph, lookup: Lookup, refuse: Refuse, inLoop?: InLoop) {
  const services = yield* Effect.context<FlowRuntime | FlowInstance>()
  const { irreversibleWork, takeGraph } = Context.get(services, FlowRuntime)
  const listener = takeGraph && (yield* takeGraph(graph))
  const hasJoins = graph.nodes.some(({ kind }) => kind === "Race" || kind === "Catch" || (inLoop && kind === "All"))
  const work = hasJoins && irreversibleWork ? yield* irreversibleWork : undefined
  return new WalkDriver(graph, services, lookup, refuse, listener, work, inLoop)
})

class WalkDriver implements Driver {
  readonly walk: Walk
  readonly #instance: Instance
  readonly #runtime: FlowRuntime["Service"]
  readonly #hasRace: boolean
  readonly #log = new NodeLog()
  readonly #news = Latch.makeUnsafe(false)
  /** What fibers have to report. Only the driver's loop acts on it, so the walk is never entered twice at once. */
  readonly #inbox: Array<() => void> = []
  readonly #ready: Array<Work> = []
  /** Later steps of a race's members. Each starts only once it is known that the race was still on by then. */
  readonly #contested: Array<Work> = []
  readonly #inFlight = new Set<Running>()
  readonly #fibers = new Map<GraphNode, Running>()
  readonly #parked = new Map<GraphNode, Instance>()
  /** How to enter each parked call again. */
  readonly #reentries = new Map<GraphNode, () => void>()
  readonly #loops = new Map<GraphNode, LoopRun>()
  /** The loops that have yet to replay all that is on record. */
  readonly #loopsBehind = new Set<GraphNode>()
  /** Calls that the walk itself has suspended: whether each may go on by now, and how to enter it again. */
  readonly #heldBack = new Map<GraphNode, { readonly isFree: () => boolean; readonly again: () => void }>()
  readonly #rivals: Rivals | undefined
  /** Fibers that only give the loop a turn. They do not keep the run from parking. */
  readonly #alarms = new Set<Running>()
  /** Work in flight that only reads how things stand. A join is not decided before that has come in. */
  #reading = 0
  #arrivals = 0
  #settlements = 0

  constructor(
    graph: Graph,
    readonly services: Services,
    readonly lookup: Lookup,
    refuse: Refuse,
    readonly listener: NodeListener | undefined,
    work: IrreversibleWork | undefined,
    readonly inLoop: InLoop | undefined
  ) {
    this.#hasRace = graph.nodes.some(({ kind }) => kind === "Race")
    this.#instance = Context.get(services, FlowInstance)
    this.#runtime = Context.get(services, FlowRuntime)
    this.walk = new Walk(graph, this, refuse, inLoop)
    this.#rivals = work && new Rivals(work, this.#arena(), Context.get(services, CurrentContender))
  }

  began(node: GraphNode): void {
    this.#log.began(node)
  }

  settled(settled: Settled): void {
    this.#log.settled(settled)
    this.#settlements++
    this.#rivals?.settled(settled.node)
  }

  skipped(node: GraphNode): void {
    this.#log.skipped(node)
    this.#parked.delete(node)
    this.#fibers.get(node)?.interruptUnsafe()
    this.#loops.get(node)?.abandon()
  }

  wasEntered(node: GraphNode): boolean {
    return this.listener?.wasEntered?.(node) ?? false
  }

  holdsOnDefect(node: GraphNode, defect: unknown, missing: ReadonlyArray<string>): boolean {
    if (!this.listener?.holdsOnDefect?.(node, defect, missing)) return false
    // It is parked for the rest of this walk, so that the steps in flight beside it can finish.
    this.#parked.set(node, makeStrand(this.#instance)())
    this.#heldBack.set(node, { isFree: () => false, again: () => undefined })
    return true
  }

  hasKeptResult(node: GraphNode): boolean {
    return this.inLoop?.keptResultOf?.(node) !== undefined
  }

  dispatch(node: GraphNode, input: unknown, enter = makeStrand(this.#instance)): void {
    const launch = () => {
      this.#parked.delete(node)
      const strand = enter()
      const dispatches = this.#log.dispatchesOf(node)
      const report = { dispatched: (dispatch: DispatchOutcome) => Effect.sync(() => dispatches.push(dispatch)) }
      const sited = Context.add(Context.add(this.services, FlowInstance, strand), DispatchSite, node.id)
      let services = Context.add(sited, DispatchReport, report)
      let isHeldBack = false
      if (this.walk.isEarly(node)) {
        const holdBack = () => this.walk.isEarly(node) && (isHeldBack = true)
        services = Context.add(services, FlowRuntime, sealedOnly(this.#runtime, holdBack))
      }
      const contender = this.#rivals?.launch(node)
      if (contender) services = Context.add(services, CurrentContender, contender)
      const kept = this.inLoop?.keptResultOf?.(node)
      const loop = node.kind === "ForEach" && !kept ? this.#loopAt(node, input, contender) : undefined
      const onEnd = (exit: Exit.Exit<unknown, unknown>) => {
        if (loop) this.#loopsBehind.delete(node)
        contender?.exited(isSuspension(strand, exit) ? strand : undefined)
      }
      const onExit = (exit: Exit.Exit<unknown, unknown>) => {
        if (isSuspension(strand, exit)) {
          return this.#park(node, strand, isHeldBack, () => this.dispatch(node, input, enter))
        }
        // A child that its race has cancelled has lost, and has not failed.
        if (node.kind !== "ActionCall" && Exit.hasInterrupts(exit) && this.#rivals?.isInClosingRace(node)) return
        if (loop) return this.#settleLoop(loop, exit, dispatches.at(-1)?.happened)
        const isUnfit = Exit.isFailure(exit) && Cause.squash(exit.cause) instanceof UnfitPayload
        if (isUnfit && dispatches.length === 0 && this.walk.isHeld(node, exit)) return
        this.walk.settle(node, exit, dispatches.at(-1)?.happened ?? [Infinity, this.#arrivals++])
      }
      this.#fork(
        node,
        services,
        loop ? this.#runLoop(loop) : (kept ?? call(node, input, this.lookup)),
        isWait(node),
        onExit,
        onEnd
      )
    }
    const isContested = this.#hasRace && this.walk.sinceOf(node) !== always && racesAround(node).length > 0
    if (isContested) this.#contested.push({ node, launch })
    else this.#ready.push({ node, launch })
  }

  decidersOf(join: GraphNode, settled: ReadonlyArray<Settled>): ReadonlyArray<Settled> | undefined {
    return this.#rivals ? this.#rivals.decidersOf(join, settled) : decidersOf(join, settled)
  }

  consult(node: GraphNode, proposal: Verdict | undefined, then: (recorded: Verdict | undefined) => void): void {
    const deferred = verdictDeferred(node)
    const read = Effect.flatMap(peek(deferred), (recorded) => Option.getOrElse(recorded, () => Effect.undefined))
    const consulted = proposal ? Effect.andThen(settle(deferred, Exit.succeed(proposal)), read) : read
    const launch = () =>
      this.#fork(node, this.services, consulted, true, (exit) =>
        Exit.isSuccess(exit) ? then(exit.value) : this.walk.settle(node, exit, always)
      )
    this.#ready.push({ node, launch })
  }

  abandon(): void {
    this.walk.skip(this.walk.root)
    for (const { node, state, value } of this.#log.take()) this.listener?.(node, state, value)
  }

  #loopAt(node: GraphNode, input: unknown, contender: Contender | undefined): LoopRun {
    const { walk, lookup } = this
    const list = input as ReadonlyArray<unknown>
    const services = contender ? Context.add(this.services, CurrentContender, contender) : this.services
    const driverFor: LoopHost["driverFor"] = ({ index, record: { keptResultOf } }, onCaughtUp) => {
      const inLoop = { outer: walk, entry: { item: list[index], index }, keptResultOf, onCaughtUp }
      return makeDriver(graphOfItem(walk.graph, node, index), lookup, walk.refuse, inLoop)
    }
    if (!this.#loops.has(node)) this.#loops.set(node, new LoopRun({ node, services, driverFor }, list))
    return this.#loops.get(node)!
  }

  #runLoop(loop: LoopRun): Effect.Effect<unknown, unknown, FlowRuntime | FlowInstance> {
    const { node } = loop.host
    this.#loopsBehind.add(node)
    return loop.run(() => this.#loopsBehind.delete(node) && this.#news.openUnsafe())
  }

  #settleLoop({ host: { node }, refusal }: LoopRun, exit: Exit.Exit<unknown, unknown>, last = always) {
    const { walk } = this
    if (refusal) return void (walk.refusal ??= refusal)
    walk.settle(node, exit, compareMoments(last, walk.sinceOf(node)) > 0 ? last : walk.sinceOf(node))
  }

  /** Gives the root's exit. It suspends if the root cannot settle yet, and for an item it is then called again. */
  run(): Effect.Effect<unknown, unknown, FlowInstance> {
    for (const [node, strand] of this.#parked) if (!this.#heldBack.has(node)) this.#watch(node, strand, true)
    return Effect.flatMap(
      Effect.onExitPrimitive(this.#untilStill(), () => this.#stop()),
      () => this.#result()
    )
  }

  #result(): Effect.Effect<unknown, unknown> {
    const { walk } = this
    if (walk.refusal) return Effect.fail(walk.refusal)
    const root = walk.settledOf(walk.root)
    if (root) return root.exit
    if (this.#parked.size === 0 && !walk.joins.isAnyPutOff) {
      const message = "A node reads a result that this run never makes"
      return Effect.fail(walk.refuse("unresolved_reference", walk.root.id, message))
    }
    for (const strand of this.#parked.values()) adoptWaits(this.#instance, strand)
    noteAwaiting(this.#instance, this.#rivals?.awaiting ?? [])
    return suspend(this.#instance)
  }

  #untilStill(): Effect.Effect<void, never, FlowInstance> {
    const turn: Effect.Effect<void, never, FlowInstance> = Effect.suspend(() => {
      this.#news.closeUnsafe()
      this.#readInbox()
      this.walk.advance()
      this.#releaseHeldBack()
      return Effect.flatMapEager(this.#flush(), () => this.#goOn(turn))
    })
    return turn
  }

  /** What follows a turn in which the walk has done all that it can. */
  #goOn(nextTurn: Effect.Effect<void, never, FlowInstance>): Effect.Effect<void, never, FlowInstance> {
    const { walk } = this
    if (walk.refusal) return Effect.void
    if (!walk.isOpen(walk.root)) return this.#wrapUp()
    if (this.#inbox.length > 0) return nextTurn
    // A child that waits for leave to start has no result to bring in.
    const asking = this.#rivals?.asking ?? []
    const areLoopsUpToDate = [...this.#loopsBehind].every((loop) => asking.includes(loop))
    const isUpToDate = this.#reading === asking.filter(isWait).length && areLoopsUpToDate
    if (this.#ready.length === 0 && isUpToDate) this.#admitContested()
    if (this.#ready.length > 0) return this.#launch(this.#ready.splice(0).sort(byPriority), nextTurn)
    if (isUpToDate && (walk.joins.decideDue() || this.#rivals?.admit())) return nextTurn
    if (this.#rivals?.refuseIfIdle(this.#inFlight.size)) return nextTurn
    if (this.#inFlight.size === 0) {
      const mustReach = this.listener?.mustReach
      return mustReach && walk.chains.passStuckSteps(mustReach) ? nextTurn : this.#lingerOrPark(nextTurn)
    }
    if (isUpToDate) this.inLoop?.onCaughtUp()
    return Effect.flatMap(this.#news.await, () => nextTurn)
  }

  #lingerOrPark(nextTurn: Effect.Effect<void, never, FlowInstance>): Effect.Effect<void, never, FlowInstance> {
    const { beforeLoopParks } = this.#runtime
    if (!beforeLoopParks || this.inLoop || this.#loops.size === 0) return Effect.void
    const woken = Effect.raceFirst(Effect.as(this.#news.await, true), Effect.as(beforeLoopParks, false))
    return Effect.flatMap(woken, (isWoken) => (isWoken || this.#inbox.length > 0 ? nextTurn : Effect.void))
  }

  #launch<R>(work: Array<Work>, then: Effect.Effect<void, never, R>): Effect.Effect<void, never, R> {
    for (const { node, launch } of work.splice(0, launchesInATurn)) if (this.walk.isOpen(node)) launch()
    if (work.length === 0) return then
    return Effect.flatMap(Effect.yieldNow, () => {
      this.#readInbox()
      return this.#launch(work, then)
    })
  }

  /** A flow that parks on failure keeps its waits and lets its steps finish, for the resume to find. */
  #wrapUp(): Effect.Effect<void, never, FlowInstance> {
    const { walk } = this
    const endsRound = Exit.isFailure(walk.settledOf(walk.root)!.exit) && !failureIsObserved(walk.root)
    const willPark = endsRound && Context.get(this.#instance.flow.annotations, SuspendOnFailure)
    if (!willPark) {
      walk.skip(walk.root)
      return this.#flush()
    }
    this.#rivals?.close()
    for (const loop of this.#loops.values()) loop.windDown()
    return Effect.flatMap(Fiber.awaitAll([...this.#inFlight]), () => {
      this.#readInbox()
      for (const strand of this.#parked.values()) adoptWaits(this.#instance, strand)
      walk.skip(walk.root, (node) => this.#parked.has(node))
      return this.#flush()
    })
  }

  #stop(): Effect.Effect<void> | undefined {
    if (this.#inFlight.size + this.#fibers.size + this.#alarms.size === 0) return undefined
    const fibers = new Set([...this.#inFlight, ...this.#fibers.values(), ...this.#alarms])
    this.#fibers.clear()
    return Fiber.interruptAll(fibers)
  }

  #flush(): Effect.Effect<void, never, FlowInstance> {
    const { recordNode } = this.#runtime
    if (this.#log.isEmpty) return Effect.void
    const changes = this.#log.take()
    for (const { node, state, value } of changes) this.listener?.(node, state, value)
    if (!recordNode) return Effect.void
    const records = changes.map((change) => this.#log.recordOf(change))
    return Effect.forEach(records, recordNode, { discard: true })
  }

  #admitContested(): void {
    for (const work of this.#contested.splice(0)) {
      if (this.walk.joins.isOvertaken(work.node) && !this.#rivals?.mayStartLate(work.node)) this.#contested.push(work)
      else this.#ready.push(work)
    }
  }

  /** `onEnd` hears of every exit, and `onExit` only of one that the walk still wants. */
  #fork<A, E>(
    node: GraphNode,
    services: Services,
    effect: Effect.Effect<A, E, FlowRuntime | FlowInstance>,
    isReading: boolean,
    onExit: (exit: Exit.Exit<A, E>) => void,
    onEnd?: (exit: Exit.Exit<A, E>) => void
  ): void {
    const fiber = Effect.runForkWith(services)(effect)
    this.#inFlight.add(fiber)
    this.#fibers.set(node, fiber)
    if (isReading) this.#reading++
    this.#onExit(fiber, (exit) => {
      this.#inFlight.delete(fiber)
      if (isReading) this.#reading--
      onEnd?.(exit)
      if (this.#fibers.delete(node) && this.walk.isOpen(node)) onExit(exit)
    })
  }

  #arena(): Arena {
    const { walk } = this
    const start = <A>(
      among: Set<Running>,
      effect: Effect.Effect<A, never, FlowInstance>,
      then?: (exit: Exit.Exit<A>) => void
    ) => {
      const fiber = Effect.runForkWith(this.services)(effect)
      among.add(fiber)
      this.#onExit(fiber, (exit) => {
        among.delete(fiber)
        then?.(exit)
      })
    }
    return {
      isOpen: (node) => walk.isOpen(node),
      settledOf: (node) => walk.settledOf(node),
      isClosing: (join) => walk.joins.isClosing(join),
      stop: (node) => {
        const fiber = this.#fibers.get(node)
        // One that is parked is about to be entered again, and is stopped then.
        if (!fiber || !this.#inFlight.has(fiber)) return
        this.#fibers.delete(node)
        fiber.interruptUnsafe()
      },
      fork: (node, effect, then) =>
        start(this.#inFlight, effect, (exit) =>
          Exit.isSuccess(exit) ? then(exit.value) : walk.settle(node, exit, always)
        ),
      after: (delay, then) => start(this.#alarms, delay, then),
      wake: (names) => {
        const { awaitAny } = this.#runtime
        if (names && awaitAny) start(this.#alarms, awaitAny(new Set(names)))
        else this.#news.openUnsafe()
      }
    }
  }

  #onExit<A, E>(fiber: Fiber.Fiber<A, E>, react: (exit: Exit.Exit<A, E>) => void): void {
    fiber.addObserver((exit) => {
      this.#inbox.push(() => react(exit))
      this.#news.openUnsafe()
    })
  }

  #readInbox(): void {
    if (this.#inbox.length > 0) for (const react of this.#inbox.splice(0)) react()
  }

  #releaseHeldBack(): void {
    for (const [node, { isFree, again }] of this.#heldBack) if (isFree() && this.#heldBack.delete(node)) again()
  }

  #park(node: GraphNode, strand: Instance, isHeldBack: boolean, again: () => void): void {
    this.#parked.set(node, strand)
    this.#reentries.set(node, again)
    if (isHeldBack) return void this.#heldBack.set(node, { isFree: () => !this.walk.isEarly(node), again })
    const refusedAt = this.#rivals?.refused.delete(node) ? this.#settlements : undefined
    if (refusedAt !== undefined) {
      return void this.#heldBack.set(node, { isFree: () => this.#settlements > refusedAt, again })
    }
    this.#watch(node, strand, false)
  }

  /** Enters a parked call again once its wait is over. One that waits for nothing can only try when its walk resumes. */
  #watch(node: GraphNode, strand: Instance, isResumed: boolean): void {
    const [{ awaitAny }, again] = [this.#runtime, this.#reentries.get(node)!]
    if (!awaitAny || !strand.awaiting) return isResumed ? again() : undefined
    const watcher = Effect.runForkWith(this.services)(awaitAny(strand.awaiting))
    this.#fibers.set(node, watcher)
    this.#onExit(watcher, (exit) => Exit.isSuccess(exit) && this.#fibers.get(node) === watcher && again())
  }
}
