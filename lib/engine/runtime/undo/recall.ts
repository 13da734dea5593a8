/**
 * Gets back the results of a round that is over, so that its undos can read them. It walks the loaded code's plan and
 * gives each call its recorded result. Unlike a replay it goes everywhere that the round has been, such as into the
 * loser of a race, and it gets past steps that a deploy has added since.
 */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { calleeOf } from "../../../flow/graph/calls.ts"
import { graphOfItem } from "../../../flow/graph/loops.ts"
import type { Graph, GraphNode } from "../../../flow/graph/model.ts"
import type { Refuse } from "../../../flow/interpreter/errors.ts"
import { collected } from "../../../flow/interpreter/loop/collected.ts"
import { always, compareMoments, decidersOf, type Settled } from "../../../flow/interpreter/verdict.ts"
import { type Driver, Walk } from "../../../flow/interpreter/Walk.ts"
import { digestJson } from "../../../plan/digest.ts"
import { readExit } from "../../values/exits.ts"
import { inputDigestOf } from "../round/inputDigest.ts"
import type { RecordIndex } from "./RecordIndex.ts"

const lineOf = (node: GraphNode, top: GraphNode) => {
  const line = [node]
  while (line[0] !== top) line.unshift(line[0]!.parent!)
  return line
}

/** The results of a round, or of one item of a loop in it. Run its effects in the flow's services. */
export class Recalled {
  readonly walk: Walk
  /** For the address that a call or a loop has in the record, its node in the loaded code's plan. */
  readonly placed = new Map<string, GraphNode>()
  readonly #recordedAt = new Map<GraphNode, string>()
  readonly #lists = new Map<GraphNode, ReadonlyArray<unknown>>()
  readonly #begun = new Set<GraphNode>()
  readonly #dispatched: Array<readonly [node: GraphNode, input: unknown]> = []
  readonly #entered: ReadonlySet<GraphNode>

  private constructor(
    readonly record: RecordIndex,
    readonly graph: Graph,
    readonly refuse: Refuse,
    /** Those of the items around it, outermost first. */
    readonly indexes: ReadonlyArray<number>,
    item?: ConstructorParameters<typeof Walk>[3]
  ) {
    // An item's graph begins with its loop's list, which is the outer walk's.
    for (const node of item ? graph.nodes.slice(1) : graph.nodes) {
      const id = record.callAt(node, indexes)
      if (id !== undefined) this.#place(id, node)
    }
    this.#entered = new Set([...this.placed.values()].flatMap((node) => lineOf(node, graph.nodes.at(-1)!)))
    const driver: Driver = {
      skipsNothing: true,
      began: (node) => void this.#begun.add(node),
      settled: () => undefined,
      skipped: () => undefined,
      wasEntered: (node) => this.#entered.has(node) || record.wasEntered(node),
      dispatch: (node, input) => void this.#dispatched.push([node, input]),
      decidersOf,
      consult: (node, _proposal, then) => then(record.verdictOf(node))
    }
    this.walk = new Walk(graph, driver, refuse, item)
  }

  static of(record: RecordIndex, graph: Graph, refuse: Refuse): Effect.Effect<Recalled> {
    return new Recalled(record, graph, refuse, []).#walkAll()
  }

  /** There is none unless the loop has the list that it had. Items are not kept, so that memory stays small. */
  item(loop: GraphNode, index: number): Effect.Effect<Recalled | undefined> {
    const list = this.#lists.get(loop)
    if (!list) return Effect.undefined
    const item = { outer: this.walk, entry: { item: list[index], index } }
    const graph = graphOfItem(this.graph, loop, index)
    return new Recalled(this.record, graph, this.refuse, [...this.indexes, index], item).#walkAll()
  }

  #place(id: string, node: GraphNode): void {
    this.placed.set(id, node)
    this.#recordedAt.set(node, id)
  }

  #walkAll(): Effect.Effect<Recalled> {
    return Effect.gen({ self: this }, function* () {
      const { walk } = this
      const isOnRecord = (node: GraphNode) => this.#entered.has(node) || this.record.mayHoldLoop(node)
      do yield* this.#untilStill()
      while (!walk.refusal && walk.chains.passStuckSteps(isOnRecord))
      // The walk has stopped at each step that is not on record. What is on record behind one is begun by hand.
      for (const node of this.#recordedAt.keys()) {
        for (const around of walk.isOpen(node) ? lineOf(node, walk.root) : []) {
          if (!this.#begun.has(around)) walk.start(around)
          yield* this.#untilStill()
          if (around.kind === "Steps" && !this.#begun.has(around)) break
          // Its input reads such a step, but its result is known all the same.
          if (around === node)
            yield* Effect.andThen(this.#settleCall(node, this.#recordedAt.get(node)), this.#untilStill())
        }
      }
      return this
    })
  }

  #untilStill(): Effect.Effect<void> {
    return Effect.gen({ self: this }, function* () {
      const { walk } = this
      do {
        for (const [node, input] of this.#dispatched.splice(0)) yield* this.#settle(node, input)
        walk.advance()
      } while (!walk.refusal && (this.#dispatched.length > 0 || walk.joins.decideDue()))
    })
  }

  #settle(node: GraphNode, input: unknown): Effect.Effect<void> {
    const { ast } = node
    if (ast._tag === "ForEach") return this.#settleLoop(node, ast.mode, input as ReadonlyArray<unknown>)
    // Nothing reads a handoff, but an undo may be around one.
    if (ast._tag === "FlowCall" && ast.mode === "handoff")
      return Effect.sync(() => this.walk.settle(node, Exit.void, always))
    const id = this.#recordedAt.get(node)
    const found = id === undefined ? this.#findByInput(node, input) : Effect.succeed(id)
    return Effect.flatMap(found, (recorded) => this.#settleCall(node, recorded))
  }

  /** A step that the shapes do not place is known by its input. Calls of a sealed action with a key share one step. */
  #findByInput(node: GraphNode, input: unknown): Effect.Effect<string | undefined> {
    const { ast } = node
    if (ast._tag !== "ActionCall") return Effect.undefined
    return Effect.map(Effect.exit(inputDigestOf(node, input)), (digest) => {
      if (Exit.isFailure(digest)) return undefined
      const { name, tier, idempotencyKey } = ast.action
      const free = this.record.stepsWith(name, digest.value, this.indexes).filter((id) => !this.placed.has(id))
      const id = free.includes(node.id) ? node.id : free[0]
      if (id !== undefined) this.#place(id, node)
      const isShared = tier === "sealed" && idempotencyKey !== undefined
      return id ?? (isShared ? this.record.stepsWith(name, digest.value)[0] : undefined)
    })
  }

  #settleCall(node: GraphNode, id: string | undefined): Effect.Effect<void> {
    const call = this.record.work.calls.get(id ?? "")
    if (call?.exit === undefined) return Effect.void
    let fits = true
    const read = readExit(call.exit, calleeOf(node.ast)!, (error) => {
      fits = false
      return Effect.die(error)
    })
    return Effect.map(read, (exit) => (fits ? this.walk.settle(node, exit, call.moment) : undefined))
  }

  #settleLoop(loop: GraphNode, mode: "fail" | "collect", list: ReadonlyArray<unknown>): Effect.Effect<void> {
    return Effect.gen({ self: this }, function* () {
      const same = this.record.loopsOver(digestJson(list), this.indexes).filter((id) => !this.placed.has(id))
      const id = same.includes(loop.id) ? loop.id : same[0]
      if (id === undefined) return
      this.#place(id, loop)
      this.#lists.set(loop, list)
      const results: Array<unknown> = []
      let [moment, failure]: [Settled["moment"], Settled | undefined] = [always, undefined]
      for (const [index, item] of list.entries()) {
        const { walk } = (yield* this.item(loop, index))!
        const settled = walk.settledOf(walk.root)
        if (!settled) continue
        const { exit } = settled
        if (compareMoments(settled.moment, moment) > 0) moment = settled.moment
        if (mode === "collect") results.push(collected(exit, item, index))
        else if (Exit.isSuccess(exit)) results.push(exit.value)
        else if (!failure || compareMoments(settled.moment, failure.moment) < 0) failure = settled
      }
      if (failure) this.walk.settle(loop, failure.exit, failure.moment)
      else if (results.length === list.length) this.walk.settle(loop, Exit.succeed(results), moment)
    })
  }
}
