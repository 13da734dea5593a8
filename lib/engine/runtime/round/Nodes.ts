/** The plan that a round follows, and the state of each of its nodes. */
import * as Exit from "effect/Exit"
import type { NodeListener, NodeOutcome } from "../../../flow/FlowRuntime/records.ts"
import type { Graph, GraphNode } from "../../../flow/graph/model.ts"
import { sha256 } from "../../../plan/digest.ts"
import type { NodeState, StoredPlan } from "../../../store/entries.ts"
import { type History, lineOf } from "../../../store/history.ts"
import type { Journal } from "./Journal.ts"
import { planOf } from "./storedPlan.ts"
import type { Waits } from "./Waits.ts"

export const hasSucceeded = (state: NodeState | undefined): boolean => state === "built" || state === "clean"

/** A replay passes through every node again, and must not make one that has settled look otherwise. */
const isNews = (recorded: NodeState | undefined, state: NodeState) =>
  recorded !== state && !hasSucceeded(recorded) && !(recorded === "failed" && state === "skipped")

/** The body has built another plan than the one that was checked against the record. */
export class UncheckedPlan extends Error {}

/** An item's nodes may read the results of the nodes around its loop. */
export class ItemResults extends Map<number, unknown> {
  constructor(readonly outer: ReadonlyMap<number, unknown>) {
    super()
  }

  override has(position: number): boolean {
    return super.has(position) || this.outer.has(position)
  }

  override get(position: number): unknown {
    return super.has(position) ? super.get(position) : this.outer.get(position)
  }
}

/** An item of a loop has the round's plan too. Its nodes have the positions of the template, and ids of their own. */
export class Nodes {
  plan: StoredPlan | undefined
  digest: string | undefined
  hasBuiltOtherPlan = false
  /** The state that each node has reached since the round was opened, by its position in the plan. */
  readonly seen: Array<NodeState | undefined> = []
  /** How each node settled. Only a rehearsal keeps them. */
  readonly exits: Map<string, Exit.Exit<unknown, unknown>> | undefined
  /** The results of the nodes that have succeeded, by position. */
  readonly results: Map<number, unknown>
  /** The steps of chains that an earlier walk went into, and that this one has skipped. */
  readonly skippedSteps = new Set<number>()
  graph: Graph | undefined
  #allowedDigest: string | undefined
  #entered: ReadonlySet<number> | undefined
  readonly #positions = new Map<string, number>()
  /** The changes that no commit has taken yet. */
  #unwritten: Map<number, string> | undefined

  constructor(
    readonly history: History,
    readonly journal: Journal,
    readonly waits: Waits,
    readonly options: {
      readonly keepsExits: boolean
      /** A branch that has been decided keeps its arm, though its predicate might now say otherwise. */
      readonly keepsArms: boolean
      /** A rehearsal runs no step, so it goes past one that a deploy has put before those on record. */
      readonly passesNewSteps: boolean
      readonly onLoopSkipped: (nodeId: string) => void
    },
    /** For an item, the nodes that its loop is among. */
    readonly outer?: Nodes
  ) {
    this.results = outer ? new ItemResults(outer.results) : new Map()
    this.exits = options.keepsExits ? new Map() : undefined
  }

  /** From now on a plan with another digest is refused, before any of it is recorded or walked. */
  allowOnly(digest: string | undefined): void {
    this.#allowedDigest = digest
  }

  positionOf(nodeId: string | undefined): number | undefined {
    return nodeId === undefined ? undefined : this.#positions.get(nodeId)
  }

  stateOf(nodeId: string): NodeState | undefined {
    const position = this.positionOf(nodeId)
    return position === undefined ? this.outer?.stateOf(nodeId) : this.seen[position]
  }

  /** Like `seen`, but an item also tells of the nodes around it. */
  seenAt(position: number): NodeState | undefined {
    return this.seen[position] ?? this.outer?.seenAt(position)
  }

  nodeAt(nodeId: string | undefined): GraphNode | undefined {
    const position = this.positionOf(nodeId)
    return position === undefined ? undefined : this.nodeAtPosition(position)
  }

  nodeAtPosition(position: number): GraphNode | undefined {
    const nodes = this.graph?.nodes
    return nodes?.[position - nodes[0]!.index] ?? this.outer?.nodeAtPosition(position)
  }

  get ids(): Iterable<string> {
    return this.#positions.keys()
  }

  /** The positions from a node up to the root. */
  lineOf(nodeId: string): Generator<number> {
    return lineOf(this.plan!, this.positionOf(nodeId))
  }

  /** The first graph that a round walks is its plan. A handler may walk others, which are not recorded. */
  takeGraph(graph: Graph): NodeListener {
    if (this.plan) return ({ id }, state, value) => state !== "running" && this.#leave(id, state, value)
    this.#positions.clear()
    // An item's graph begins with its loop's list, which is a node of the round around it.
    for (const { id, index } of this.outer ? graph.nodes.slice(1) : graph.nodes) this.#positions.set(id, index)
    this.graph = graph
    if (this.outer) this.plan = this.outer.plan
    else this.#follow(planOf(graph))
    const hasRecord = this.history.nodes.size > 0
    const wasEntered = ({ index }: GraphNode) => this.#wasEntered(index)
    const listener: NodeListener = (node, state, value) => {
      const { id, index, kind } = node
      if (kind === "ForEach" && state === "skipped") this.options.onLoopSkipped(id)
      if (state === "skipped" && hasRecord && node.parent?.kind === "Steps" && wasEntered(node))
        this.skippedSteps.add(index)
      if (hasSucceeded(state)) this.results.set(index, value)
      if (state !== "running") this.#leave(id, state, value)
      this.#setAt(index, id, state)
    }
    const { keepsArms, passesNewSteps } = this.options
    return hasRecord
      ? Object.assign(listener, keepsArms && { wasEntered }, passesNewSteps && { mustReach: wasEntered })
      : listener
  }

  /** A node that had begun is marked skipped if its sibling fails, so this looks at its descendants too. */
  #wasEntered(position: number): boolean {
    if (!this.#entered) {
      const entered = new Set<number>()
      const { nodes, steps } = this.history
      const begun = [...steps.values()].flatMap(({ nodeId }) => nodeId ?? [])
      for (const id of [...begun, ...[...nodes].flatMap(([node, state]) => (state === "skipped" ? [] : [node]))]) {
        for (const at of this.lineOf(id)) {
          if (entered.has(at)) break
          entered.add(at)
        }
      }
      this.#entered = entered
    }
    return this.#entered.has(position)
  }

  set(nodeId: string, state: NodeState): void {
    const position = this.positionOf(nodeId)
    if (position !== undefined) this.#setAt(position, nodeId, state)
  }

  #follow(plan: StoredPlan): void {
    const text = JSON.stringify(plan)
    const digest = sha256(text)
    if ((this.#allowedDigest ?? digest) !== digest) {
      this.hasBuiltOtherPlan = true
      throw new UncheckedPlan()
    }
    this.plan = plan
    this.digest = digest
    if (digest !== this.history.plan?.digest) this.journal.notePlan(digest, plan, text)
  }

  #leave(nodeId: string, outcome: NodeOutcome, value: unknown): void {
    if (outcome === "skipped") this.waits.release(nodeId)
    else this.exits?.set(nodeId, outcome === "failed" ? Exit.fail(value) : Exit.succeed(value))
  }

  #setAt(position: number, nodeId: string, state: NodeState): void {
    // A node that still waits is only being replayed.
    this.seen[position] = state === "running" && this.waits.awaitedBy(nodeId).length > 0 ? "waiting" : state
    if (!isNews(this.history.nodes.get(nodeId), this.seen[position])) return
    if (!this.#unwritten) {
      const changed = (this.#unwritten = new Map())
      this.journal.note("nodes", () => this.#take(changed))
    }
    this.#unwritten.set(position, nodeId)
  }

  /** A waiting node turns `running` and back at each replay. That is no change, and is left out. */
  #take(changed: ReadonlyMap<number, string>) {
    this.#unwritten = undefined
    const news: Array<readonly [number, NodeState]> = []
    changed.forEach((nodeId, position) => {
      const state = this.seen[position]!
      if (!isNews(this.history.nodes.get(nodeId), state)) return
      this.history.nodes.set(nodeId, state)
      news.push([position, state])
    })
    return news
  }
}
