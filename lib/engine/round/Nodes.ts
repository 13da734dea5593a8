/** The plan that a round follows, and the state of each of its nodes. */
import * as Exit from "effect/Exit"
import type { NodeRecord } from "../../flow/FlowRuntime/records.ts"
import { sha256 } from "../../plan/digest.ts"
import type { NodeState, StoredPlan } from "../../store/entries.ts"
import type { History } from "../../store/history.ts"
import type { Ledger } from "./Ledger.ts"
import { assemble, type Page } from "./storedPlan.ts"
import type { Waits } from "./Waits.ts"

export const hasSucceeded = (state: NodeState | undefined): boolean => state === "built" || state === "clean"

/** A replay passes through every node again, and must not make one that has settled look otherwise. */
const isNews = (recorded: NodeState | undefined, state: NodeState) =>
  recorded !== state && !hasSucceeded(recorded) && !(recorded === "failed" && state === "skipped")

export class Nodes {
  plan: StoredPlan | undefined
  /** What this pass has seen of each node, by position. */
  readonly seen: Array<NodeState | undefined> = []
  /** How each node settled. Only a rehearsal keeps them. */
  exits: Map<string, Exit.Exit<unknown, unknown>> | undefined
  #positions = new Map<string, number>()
  readonly #pages: Array<Page> = []
  /** The changes that no commit has taken yet. */
  #unwritten: Map<number, string> | undefined

  constructor(
    readonly history: History,
    readonly ledger: Ledger,
    readonly waits: Waits
  ) {}

  positionOf(nodeId: string | undefined): number | undefined {
    return nodeId === undefined ? undefined : this.#positions.get(nodeId)
  }

  stateOf(nodeId: string): NodeState | undefined {
    return this.seen[this.positionOf(nodeId) ?? -1]
  }

  /** The positions from a node up to the root. */
  *lineOf(nodeId: string): Generator<number> {
    for (let at = this.positionOf(nodeId); at !== undefined; at = this.plan!.nodes[at]!.parent) yield at
  }

  record(record: NodeRecord): void {
    if (record._tag === "NodeScheduled") return this.set(record.nodeId, "running")
    if (record._tag === "NodeSettled") {
      if (record.outcome === "skipped") this.waits.release(record.nodeId)
      else
        this.exits?.set(
          record.nodeId,
          record.outcome === "failed" ? Exit.fail(record.value) : Exit.succeed(record.value)
        )
      return this.set(record.nodeId, record.outcome)
    }
    if (this.plan || this.#pages.push(record) < record.pages) return
    const { plan, positions } = assemble(this.#pages.splice(0))
    const text = JSON.stringify(plan)
    const digest = sha256(text)
    this.plan = plan
    this.#positions = positions
    if (digest !== this.history.plan?.digest) this.ledger.notePlan(digest, plan, text)
  }

  set(nodeId: string, state: NodeState): void {
    const position = this.positionOf(nodeId)
    if (position === undefined) return
    // A node that still waits is only being replayed.
    this.seen[position] = state === "running" && this.waits.awaitedBy(nodeId).length > 0 ? "waiting" : state
    if (!isNews(this.history.nodes.get(nodeId), this.seen[position])) return
    if (!this.#unwritten) {
      const changed = (this.#unwritten = new Map())
      this.ledger.note("nodes", () => this.#take(changed))
    }
    this.#unwritten.set(position, nodeId)
  }

  /** A node that went back to its recorded state meanwhile, as a waiting one does at each replay, is left out. */
  #take(changed: ReadonlyMap<number, string>) {
    this.#unwritten = undefined
    return [...changed].flatMap(([position, nodeId]) => {
      const state = this.seen[position]!
      if (!isNews(this.history.nodes.get(nodeId), state)) return []
      this.history.nodes.set(nodeId, state)
      return [[position, state] as const]
    })
  }
}
