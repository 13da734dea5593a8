/** Collects what a walk has to tell its runtime about each node. */
import * as Cause from "effect/Cause"
import * as Exit from "effect/Exit"
import type { DispatchOutcome } from "../Action/StepIdentity.ts"
import type { NodeOutcome, NodeRecord } from "../FlowRuntime/records.ts"
import type { GraphNode } from "../graph/model.ts"
import { calleeOf } from "./pages.ts"
import type { Settled } from "./verdict.ts"

export class NodeLog {
  #pending: Array<NodeRecord> = []
  readonly #dispatches = new Map<GraphNode, Array<DispatchOutcome>>()

  /** The records since the last call. */
  take(): ReadonlyArray<NodeRecord> {
    return this.#pending.splice(0)
  }

  dispatchesOf(node: GraphNode): Array<DispatchOutcome> {
    const dispatches = this.#dispatches.get(node) ?? []
    this.#dispatches.set(node, dispatches)
    return dispatches
  }

  began(node: GraphNode): void {
    const { id: nodeId, kind } = node
    const sourceId = `node/scheduled/${nodeId}`
    this.#pending.push({ _tag: "NodeScheduled", sourceId, nodeId, kind, attempt: 1, action: calleeOf(node) })
  }

  settled({ node, exit }: Settled): void {
    if (Exit.isFailure(exit)) return this.#left(node, "failed", Cause.squash(exit.cause))
    const isReplay = this.#dispatches.get(node)?.every(({ outcome }) => outcome === "replayed")
    this.#left(node, isReplay && this.#dispatches.get(node)?.length ? "clean" : "built", exit.value)
  }

  skipped(node: GraphNode): void {
    this.#left(node, "skipped", undefined)
  }

  #left(node: GraphNode, outcome: NodeOutcome, value: unknown): void {
    const dispatches = this.#dispatches.get(node) ?? []
    this.#pending.push({
      _tag: "NodeSettled",
      sourceId: `node/settled/${node.id}`,
      nodeId: node.id,
      outcome,
      attempts: dispatches.reduce((most, { attempt = 1 }) => Math.max(most, attempt), outcome === "skipped" ? 0 : 1),
      stepKeyDigests: [...new Set(dispatches.flatMap(({ stepKeyDigest }) => stepKeyDigest ?? []))],
      action: calleeOf(node),
      value
    })
  }
}
