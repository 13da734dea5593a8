/** The state of one pass over a graph. It is synchronous and never recurses; its driver does all that takes time. */
import * as Cause from "effect/Cause"
import * as Exit from "effect/Exit"
import * as Option from "effect/Option"
import type { Ast } from "../../plan/ast.ts"
import * as Planned from "../../plan/Planned.ts"
import { resolve } from "../../plan/template.ts"
import { isOutcome, type Outcome } from "../Flow/outcome.ts"
import type { ListEntry } from "../graph/loops.ts"
import type { Graph, GraphNode } from "../graph/model.ts"
import { ResultCheck } from "../graph/placeholders/ResultCheck.ts"
import { Chains } from "./Chains.ts"
import type { InterpreterError, Refuse } from "./errors.ts"
import { Joins } from "./Joins.ts"
import {
  attempt,
  callResult,
  caughtBy,
  checkInlinePayload,
  computedBy,
  constantExit,
  decidedBy,
  dropsOutcome,
  isFollowed,
  listOf,
  missingFields
} from "./values.ts"
import { always, byName, compareMoments, type Moment, type Settled, type Verdict } from "./verdict.ts"

/** What a walk needs from its driver. */
export interface Driver {
  readonly began: (node: GraphNode) => void
  readonly settled: (settled: Settled) => void
  readonly skipped: (node: GraphNode) => void
  /** Whether an earlier walk of this execution went into the node. */
  readonly wasEntered?: (node: GraphNode) => boolean
  /** Whether `dispatch` settles the node from a record, so that neither its input nor its children are needed. */
  readonly hasKeptResult?: (node: GraphNode) => boolean
  /** Nothing is given up on: the losers of a race and the siblings of a failure are walked too. */
  readonly skipsNothing?: boolean
  /** Whether the node stays open, though the plan's own code has thrown there. See `NodeListener`. */
  readonly holdsOnDefect?: (node: GraphNode, defect: unknown, missing: ReadonlyArray<string>) => boolean
  /** Runs an action, a child, a handoff or the items of a loop, and then calls `Walk.settle`. */
  readonly dispatch: (node: GraphNode, input: unknown) => void
  /** The members that decide a join, of those that have settled. Gives nothing while the join must wait. */
  readonly decidersOf: (join: GraphNode, settled: ReadonlyArray<Settled>) => ReadonlyArray<Settled> | undefined
  /** Records the proposed verdict unless the node has one, and then gives the recorded one. */
  readonly consult: (
    node: GraphNode,
    proposal: Verdict | undefined,
    then: (recorded: Verdict | undefined) => void
  ) => void
}

interface Slot {
  /** When the last thing that it had to wait for came about. */
  since: Moment
  unmet: number
  dependents: Array<GraphNode> | undefined
  successes: number
  settled: Settled | undefined
  /** What a reference to it reads: its result, or the error that a Catch recovered from. */
  readable: boolean
  value: unknown
  skipped: boolean
}

const isConcurrent = ({ ast }: GraphNode) => ast._tag === "All" || (ast._tag === "AndThen" && ast.mode === "bind")

const producersOf = ({ gates, reads }: GraphNode) => (gates.length === 0 ? reads : [...gates, ...reads])

export class Walk {
  readonly joins: Joins
  readonly chains = new Chains({
    isOpen: (node) => this.isOpen(node),
    start: (step) => this.#mayBegin(step) && this.start(step)
  })
  refusal: InterpreterError | undefined
  readonly #slots: ReadonlyArray<Slot>
  /** The nodes that ended in a `done`, a handoff or a park, even if a map has since put another value in its place. */
  readonly #outcomes = new Map<GraphNode, Outcome>()
  /** The handoffs and parks that have come out of an inline flow. Its caller expects a result in their place. */
  readonly #ofCalledFlows = new Set<Outcome>()
  readonly #resultCheck: ResultCheck
  readonly #outer: Walk | undefined
  #queue: Array<() => void> = []

  constructor(
    readonly graph: Graph,
    readonly driver: Driver,
    readonly refuse: Refuse,
    /** For an item of a loop: the walk that the loop is in, and what the item's placeholders stand for. */
    item?: { readonly outer: Walk; readonly entry: ListEntry }
  ) {
    this.#outer = item?.outer
    this.#resultCheck = new ResultCheck(item && item.outer.#resultCheck)
    this.#slots = graph.nodes.map(() => ({
      since: always,
      unmet: 0,
      dependents: undefined,
      successes: 0,
      settled: undefined,
      readable: false,
      value: undefined,
      skipped: false
    }))
    this.joins = new Joins(this)
    if (item) this.#publish(graph.nodes[0]!, item.entry)
    if (!item || this.#mayBegin(this.root)) this.start(this.root)
  }

  get root(): GraphNode {
    return this.graph.nodes.at(-1)!
  }

  /** An item's nodes may read those around its loop, which the walk around it has. */
  #slotOf(node: GraphNode): Slot {
    return this.#slots[node.index - this.graph.nodes[0]!.index] ?? this.#outer!.#slotOf(node)
  }

  settledOf(node: GraphNode): Settled | undefined {
    return this.#slotOf(node).settled
  }

  sinceOf(node: GraphNode): Moment {
    return this.#slotOf(node).since
  }

  isOpen(node: GraphNode): boolean {
    const slot = this.#slotOf(node)
    return !slot.settled && !slot.skipped
  }

  /** Whether a `bindPlanned` producer that the node started ahead of has yet to succeed. */
  isEarly({ aheadOf }: GraphNode): boolean {
    return aheadOf.some((producer) => !this.#slotOf(producer).readable)
  }

  /** What a reference to the node reads, if the walk has come that far. */
  resultOf(node: GraphNode): { readonly value: unknown } | undefined {
    const { readable, value } = this.#slotOf(node)
    return readable ? { value } : undefined
  }

  /** The AST to run for an undo whose node has succeeded. There is none if its builder tested the placeholder. */
  undoToRun(arm: GraphNode): Ast | undefined {
    return this.#mayBegin(arm) ? this.#resultCheck.astOf(arm) : undefined
  }

  /** Does all that can be done without the driver. */
  advance(): void {
    while (this.#queue.length > 0 && !this.refusal) {
      const ready = this.#queue
      this.#queue = []
      for (const step of ready) step()
    }
  }

  start(node: GraphNode): void {
    this.#queue.push(() => {
      if (!this.isOpen(node)) return
      const slot = this.#slotOf(node)
      for (const producer of producersOf(node)) {
        const source = this.#slotOf(producer)
        if (source.readable) continue
        slot.unmet++
        ;(source.dependents ??= []).push(node)
      }
      if (slot.unmet === 0) this.#begin(node)
    })
  }

  settle(node: GraphNode, exit: Exit.Exit<unknown, unknown>, moment: Moment): void {
    if (!this.isOpen(node)) return
    const settled = (this.#slotOf(node).settled = { node, exit, moment })
    this.driver.settled(settled)
    if (Exit.isSuccess(exit)) {
      const outcome = isOutcome(exit.value) ? exit.value : this.#replacedOutcome(node, exit.value)
      if (outcome) this.#outcomes.set(node, outcome)
      if (outcome && node.ast._tag === "FlowCall" && node.children.length > 0) this.#ofCalledFlows.add(outcome)
      // A step ends its chain early with an outcome of its own flow, and with no other.
      const isStray = node.role === "step" && (outcome !== exit.value || this.#ofCalledFlows.has(outcome!))
      if (outcome && (isStray || isFollowed(node) || dropsOutcome(node, exit.value))) {
        const message =
          outcome._tag === "Done"
            ? "Flow.done must end its flow, but the plan goes on after this one. Move what follows into the other arm."
            : "A handoff or a park must end its round, but the plan goes on after this one. Use a child flow."
        this.refusal ??= this.refuse("unsupported_call", node.id, message)
        return
      }
      if (node.role === "first" && !this.#mayBegin(node.parent!.children[1]!, () => exit.value)) return
      this.#publish(node, exit.value)
    }
    const { parent } = node
    if (parent && node !== this.root) this.#queue.push(() => this.isOpen(parent) && this.#continue(parent, settled))
  }

  /** Whether the driver keeps a node open that has come to this by the plan's own code, and by no step's. */
  isHeld(node: GraphNode, exit: Exit.Exit<unknown, unknown>): boolean {
    if (Exit.isSuccess(exit) || !this.driver.holdsOnDefect) return false
    // A compute, a condition and a list get their values through their first child.
    const reader = node.input ? node : node.children[0]!
    return this.driver.holdsOnDefect(node, Cause.squash(exit.cause), missingFields(reader, this.#readerFor(reader)))
  }

  /** Gives up on everything in a subtree that has not settled. */
  skip(top: GraphNode, spare?: (node: GraphNode) => boolean): void {
    if (this.driver.skipsNothing) return
    for (const stack = [top]; stack.length > 0;) {
      const node = stack.pop()!
      const slot = this.#slotOf(node)
      if (slot.skipped) continue
      // A template never runs, so it is not skipped either.
      for (const child of node.children) if (child.role !== "each") stack.push(child)
      if (slot.settled || spare?.(node)) continue
      slot.skipped = true
      this.driver.skipped(node)
    }
  }

  /** The outcome of the child that gave a node its value. A called flow's outcome ends only that flow. */
  #replacedOutcome({ ast, children }: GraphNode, value: unknown): Outcome | undefined {
    if (this.#outcomes.size === 0 || ast._tag === "FlowCall") return undefined
    const takesEvery = ast._tag === "Map" || ast._tag === "All" || (ast._tag === "Race" && ast.mode === "quorum")
    const gaveValue = (child: GraphNode) => takesEvery || Object.is(this.#slotOf(child).value, value)
    const source = children.find((child) => this.#outcomes.has(child) && gaveValue(child))
    return source && this.#outcomes.get(source)
  }

  /** Refuses the run if `next` was built by testing the placeholder for a value that has come. */
  #mayBegin(next: GraphNode, valueOf = (node: GraphNode) => this.#valueOf(node)): boolean {
    const objection = this.#resultCheck.objection(next, valueOf)
    if (objection) this.refusal ??= this.refuse("incomplete_graph", next.id, `planned_value_computed: ${objection}`)
    return objection === undefined
  }

  /** A step that a rehearsal has gone past has no result, and so keeps its placeholder. */
  #valueOf(node: GraphNode): unknown {
    const { readable, value } = this.#slotOf(node)
    return readable ? value : Planned.make(node.id)
  }

  #publish(node: GraphNode, value: unknown): void {
    const slot = this.#slotOf(node)
    slot.readable = true
    slot.value = value
    if (!slot.dependents) return
    for (const dependent of slot.dependents) {
      if (--this.#slotOf(dependent).unmet > 0) continue
      this.#queue.push(() => this.isOpen(dependent) && this.#begin(dependent))
    }
  }

  #latest(nodes: ReadonlyArray<GraphNode>, latest = always): Moment {
    for (const node of nodes) {
      const moment = this.settledOf(node)?.moment ?? always
      if (compareMoments(moment, latest) > 0) latest = moment
    }
    return latest
  }

  #begin(node: GraphNode): void {
    this.driver.began(node)
    const { ast, children, input, parent, role } = node
    const slot = this.#slotOf(node)
    const isInTurn = parent && role !== "member" && !isConcurrent(parent)
    slot.since = parent ? this.sinceOf(parent) : always
    if (parent?.kind === "Steps") slot.since = this.chains.sinceIn(parent)
    else if (isInTurn) slot.since = this.#latest(parent.children, slot.since)
    slot.since = this.#latest(producersOf(node), slot.since)
    if (this.driver.hasKeptResult?.(node)) return this.driver.dispatch(node, undefined)
    if (ast._tag === "Race") return this.joins.begin(node)
    if (ast._tag === "Steps") return this.chains.begin(node, slot.since)
    if (ast._tag === "All") {
      for (const member of children) this.start(member)
      return children.length === 0 ? this.settle(node, Exit.succeed({}), always) : undefined
    }
    if (children[0] && !input?.references.length) return this.#enter(node)
    const value = attempt(() => input && resolve(input, this.#readerFor(node)))
    if (this.isHeld(node, value)) return
    if (Exit.isFailure(value)) this.settle(node, value, always)
    else if (children[0])
      this.#enter(
        node,
        attempt(() => checkInlinePayload(node, value.value))
      )
    else if (ast._tag === "ActionCall" || ast._tag === "FlowCall") this.driver.dispatch(node, value.value)
    else this.settle(node, constantExit(node, value.value), this.#latest(node.reads))
  }

  #readerFor({ reads }: GraphNode): (id: string) => unknown {
    let values: Map<string, unknown> | undefined
    return (id) => {
      values ??= new Map(reads.map((read) => [(read.original ?? read).id, this.#slotOf(read).value]))
      return values.has(id) ? values.get(id) : this.#outerResult(id)
    }
  }

  #outerResult(id: string): unknown {
    return this.#outer ? this.#outer.#outerResult(id) : this.graph.outerResults?.get(id)
  }

  #enter(node: GraphNode, check: Exit.Exit<void> = Exit.void): void {
    if (this.isHeld(node, check)) return
    if (Exit.isFailure(check)) return this.settle(node, check, this.sinceOf(node))
    this.start(node.children[0]!)
    if (isConcurrent(node)) this.start(node.children[1]!)
  }

  #finish(node: GraphNode, result: Exit.Exit<unknown, unknown>): void {
    if (!isConcurrent(node)) for (const other of node.children) if (!this.settledOf(other)) this.skip(other)
    this.settle(node, result, this.#latest(node.children))
  }

  /** Goes on from one child to another, and gives up on the rest. */
  #take(node: GraphNode, from: GraphNode, arm: GraphNode): void {
    if (!this.#mayBegin(arm)) return
    for (const other of node.children) if (other !== arm && other !== from) this.skip(other)
    this.start(arm)
  }

  #beginItems(loop: GraphNode, { exit, moment }: Settled): void {
    const list = Exit.isSuccess(exit) ? attempt(() => listOf(loop, exit.value)) : exit
    if (Exit.isSuccess(exit) && this.isHeld(loop, list)) return
    if (Exit.isFailure(list)) return this.settle(loop, list, moment)
    this.#slotOf(loop).since = this.#latest(loop.children, this.sinceOf(loop))
    this.driver.dispatch(loop, list.value)
  }

  /** Takes a node on, now that one of its children has settled. */
  #continue(node: GraphNode, child: Settled): void {
    const [ast, { children }] = [this.#resultCheck.astOf(node), node]
    const { exit } = child
    if (ast._tag === "Race") return this.joins.memberSettled(node, child)
    if (ast._tag === "Steps") return this.chains.goesOn(child) ? undefined : this.#finish(node, exit)
    if (ast._tag === "ForEach") return this.#beginItems(node, child)
    if (isConcurrent(node)) {
      if (Exit.isFailure(exit) || this.joins.isDeciding(node)) this.joins.memberSettled(node, child)
      if (Exit.isFailure(exit) || ++this.#slotOf(node).successes < children.length) return
      const members = children.map((member) => this.settledOf(member)!)
      return this.#finish(node, ast._tag === "All" ? Exit.succeed(byName(members)) : members[1]!.exit)
    }
    if (Exit.isFailure(exit)) {
      const error = ast._tag === "Catch" && child.node.role === "protected" ? caughtBy(node, exit.cause) : Option.none()
      if (Option.isNone(error)) return this.#finish(node, exit)
      this.#publish(child.node, error.value)
      return this.#take(node, child.node, children[1]!)
    }
    if (ast._tag === "Map") {
      const mapped = attempt(() => computedBy(node, ast.f(exit.value as never)))
      return this.isHeld(node, mapped) ? undefined : this.#finish(node, mapped)
    }
    if (ast._tag === "FlowCall") return this.#finish(node, Exit.succeed(callResult(node, exit.value)))
    if (child.node.role === "first") return this.#take(node, child.node, children[1]!)
    if (ast._tag !== "Branch" || child.node.role !== "subject") return this.#finish(node, exit)
    // A predicate may read the clock, and a run must never take both arms.
    const [taken, other] = children.slice(1).filter((arm) => this.driver.wasEntered?.(arm))
    if (taken && !other) return this.#take(node, child.node, taken)
    const decision = attempt(() => decidedBy(node, ast.predicate(exit.value as never)))
    if (this.isHeld(node, decision)) return
    return Exit.isFailure(decision)
      ? this.#finish(node, decision)
      : this.#take(node, child.node, children[decision.value ? 1 : 2]!)
  }
}
