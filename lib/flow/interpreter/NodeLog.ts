/** Collects what a walk has to tell its runtime about each node. */
import * as Cause from "effect/Cause"
import * as Exit from "effect/Exit"
import type { DispatchOutcome } from "../Action/StepIdentity.ts"
import type { NodeOutcome, NodeRecord } from "../FlowRuntime/records.ts"
import type { GraphNode } from "../graph/model.ts"
import { calleeOf } from "./pages.ts"
import type { Settled } from "./verdict.ts"

interface Change {
  readonly node: GraphNode
  readonly state: "running" | NodeOutcome
  readonly value: unknown
}

const isReplay = ({ outcome }: DispatchOutcome) => outcome === "replayed"

export class NodeLog {
  #pending: Array<Change> = []
  readonly #dispatches = new Map<GraphNode, Array<DispatchOutcome>>()

  get isEmpty(): boolean {
    return this.#pending.length === 0
  }

  /** The changes since the last call. */
  take(): ReadonlyArray<Change> {
    const changes = this.#pending
    this.#pending = []
    return changes
  }

  dispatchesOf(node: GraphNode): Array<DispatchOutcome> {
    const dispatches = this.#dispatches.get(node) ?? []
    this.#dispatches.set(node, dispatches)
    return dispatches
  }

  began(node: GraphNode): void {
    this.#pending.push({ node, state: "running", value: undefined })
  }

  settled({ node, exit }: Settled): void {
    if (Exit.isFailure(exit)) return void this.#pending.push({ node, state: "failed", value: Cause.squash(exit.cause) })
    const dispatches = this.#dispatches.get(node)
    const state = dispatches?.length && dispatches.every(isReplay) ? "clean" : "built"
    this.#pending.push({ node, state, value: exit.value })
  }

  skipped(node: GraphNode): void {
    this.#pending.push({ node, state: "skipped", value: undefined })
  }

  recordOf({ node, state, value }: Change): NodeRecord {
    const { id: nodeId, kind } = node
    const action = calleeOf(node)
    if (state === "running") {
      return { _tag: "NodeScheduled", sourceId: `node/scheduled/${nodeId}`, nodeId, kind, attempt: 1, action }
    }
    const dispatches = this.#dispatches.get(node) ?? []
    return {
      _tag: "NodeSettled",
      sourceId: `node/settled/${nodeId}`,
      nodeId,
      outcome: state,
      attempts: dispatches.reduce((most, { attempt = 1 }) => Math.max(most, attempt), state === "skipped" ? 0 : 1),
      stepKeyDigests: [...new Set(dispatches.flatMap(({ stepKeyDigest }) => stepKeyDigest ?? []))],
      action,
      value
    }
  }
}
