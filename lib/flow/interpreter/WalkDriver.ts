/** Drives a walk: gives each call a fiber of its own, and ends when the root settles or all that is left is parked. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as Latch from "effect/Latch"
import * as Option from "effect/Option"
import { DispatchReport, DispatchSite } from "../Action/StepIdentity.ts"
import { peek, settle } from "../deferred/wait.ts"
import { SuspendOnFailure } from "../Flow/annotations.ts"
import { isSuspension, suspend } from "../Flow/suspension.ts"
import { FlowInstance } from "../FlowRuntime/instance.ts"
import { FlowRuntime } from "../FlowRuntime/port.ts"
import type { Graph, GraphNode } from "../graph/model.ts"
import { adoptWaits, type Instance, makeStrand } from "../strand.ts"
import { call, isWait } from "./calls.ts"
import type { Refuse } from "./errors.ts"
import { NodeLog } from "./NodeLog.ts"
import type { Lookup } from "./preflight.ts"
import { always, racesAround, type Settled, type Verdict, verdictDeferred } from "./verdict.ts"
import { type Driver, Walk } from "./Walk.ts"

type Services = Context.Context<FlowRuntime | FlowInstance>
type Running = Fiber.Fiber<unknown, unknown>

interface Work {
  readonly node: GraphNode
  readonly launch: () => void
}

export class WalkDriver implements Driver {
  readonly walk: Walk
  readonly #instance: Instance
  readonly #runtime: FlowRuntime["Service"]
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
  /** Work in flight that only reads how things stand. A join is not decided before that has come in. */
  #reading = 0
  #arrivals = 0

  constructor(
    graph: Graph,
    readonly services: Services,
    readonly lookup: Lookup,
    refuse: Refuse
  ) {
    this.#instance = Context.get(services, FlowInstance)
    this.#runtime = Context.get(services, FlowRuntime)
    this.walk = new Walk(graph, this, refuse)
  }

  began(node: GraphNode): void {
    this.#log.began(node)
  }

  settled(settled: Settled): void {
    this.#log.settled(settled)
  }

  skipped(node: GraphNode): void {
    this.#log.skipped(node)
    this.#parked.delete(node)
    this.#fibers.get(node)?.interruptUnsafe()
  }

  dispatch(node: GraphNode, input: unknown, enter = makeStrand(this.#instance)): void {
    const launch = () => {
      this.#parked.delete(node)
      const strand = enter()
      const dispatches = this.#log.dispatchesOf(node)
      const services = this.services.pipe(
        Context.add(FlowInstance, strand),
        Context.add(DispatchSite, node.id),
        Context.add(DispatchReport, { dispatched: (dispatch) => Effect.sync(() => dispatches.push(dispatch)) })
      )
      this.#fork(node, services, call(node, input, this.lookup), isWait(node), (exit) => {
        if (isSuspension(strand, exit)) return this.#park(node, strand, () => this.dispatch(node, input, enter))
        this.walk.settle(node, exit, dispatches.at(-1)?.happened ?? [Infinity, this.#arrivals++])
      })
    }
    if (this.walk.sinceOf(node) !== always && racesAround(node).length > 0) this.#contested.push({ node, launch })
    else this.#ready.push({ node, launch })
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

  /** Gives the root's exit. It suspends if the root cannot settle yet. */
  run(): Effect.Effect<unknown, unknown, FlowInstance> {
    const { walk } = this
    return Effect.gen({ self: this }, function* () {
      yield* Effect.ensuring(this.#untilStill(), this.#stop())
      if (walk.refusal) return yield* walk.refusal
      const root = walk.settledOf(walk.root)
      if (root) return yield* root.exit
      if (this.#parked.size === 0) {
        return yield* walk.refuse(
          "unresolved_reference",
          walk.root.id,
          "A node reads a result that this run never makes"
        )
      }
      for (const strand of this.#parked.values()) adoptWaits(this.#instance, strand)
      return yield* suspend(this.#instance)
    })
  }

  #untilStill() {
    const { walk } = this
    return Effect.gen({ self: this }, function* () {
      while (true) {
        this.#news.closeUnsafe()
        this.#readInbox()
        walk.advance()
        yield* this.#flush()
        if (walk.refusal) return
        if (!walk.isOpen(walk.root)) return yield* this.#wrapUp()
        if (this.#inbox.length > 0) continue
        if (this.#ready.length === 0 && this.#reading === 0) this.#admitContested()
        if (this.#ready.length > 0) {
          for (const { node, launch } of this.#ready.splice(0).toSorted((a, b) => b.node.priority - a.node.priority)) {
            if (walk.isOpen(node)) launch()
          }
        } else if (this.#reading > 0 || !walk.joins.decideDue()) {
          if (this.#inFlight.size === 0) return
          yield* this.#news.await
        }
      }
    })
  }

  /** A flow that parks on failure keeps its waits and lets its steps finish, for the resume to find. */
  #wrapUp() {
    const { walk } = this
    const willPark =
      Exit.isFailure(walk.settledOf(walk.root)!.exit) && Context.get(this.#instance.flow.annotations, SuspendOnFailure)
    return Effect.gen({ self: this }, function* () {
      if (willPark) {
        yield* Fiber.awaitAll([...this.#inFlight])
        this.#readInbox()
        for (const strand of this.#parked.values()) adoptWaits(this.#instance, strand)
      }
      walk.skip(walk.root, (node) => willPark && this.#parked.has(node))
      yield* this.#flush()
    })
  }

  #stop() {
    return Effect.suspend(() => {
      const fibers = new Set([...this.#inFlight, ...this.#fibers.values()])
      this.#fibers.clear()
      return Fiber.interruptAll(fibers)
    })
  }

  #flush(): Effect.Effect<void, never, FlowInstance> {
    const { recordNode } = this.#runtime
    const records = this.#log.take()
    return recordNode && records.length > 0 ? Effect.forEach(records, recordNode, { discard: true }) : Effect.void
  }

  #admitContested(): void {
    for (const work of this.#contested.splice(0)) {
      if (this.walk.joins.isOvertaken(work.node)) this.#contested.push(work)
      else this.#ready.push(work)
    }
  }

  #fork<A, E>(
    node: GraphNode,
    services: Services,
    effect: Effect.Effect<A, E, FlowRuntime | FlowInstance>,
    isReading: boolean,
    onExit: (exit: Exit.Exit<A, E>) => void
  ): void {
    const fiber = Effect.runForkWith(services)(effect)
    this.#inFlight.add(fiber)
    this.#fibers.set(node, fiber)
    if (isReading) this.#reading++
    this.#onExit(fiber, (exit) => {
      this.#inFlight.delete(fiber)
      if (isReading) this.#reading--
      if (this.#fibers.delete(node) && this.walk.isOpen(node)) onExit(exit)
    })
  }

  #onExit<A, E>(fiber: Fiber.Fiber<A, E>, react: (exit: Exit.Exit<A, E>) => void): void {
    fiber.addObserver((exit) => {
      this.#inbox.push(() => react(exit))
      this.#news.openUnsafe()
    })
  }

  #readInbox(): void {
    for (const react of this.#inbox.splice(0)) react()
  }

  #park(node: GraphNode, strand: Instance, again: () => void): void {
    this.#parked.set(node, strand)
    const { awaitAny } = this.#runtime
    if (!awaitAny || !strand.awaiting) return
    const watcher = Effect.runForkWith(this.services)(awaitAny(strand.awaiting))
    this.#fibers.set(node, watcher)
    this.#onExit(watcher, (exit) => Exit.isSuccess(exit) && again())
  }
}
