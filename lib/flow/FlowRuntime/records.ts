/** What a driven graph tells its runtime about itself. */
import type * as Effect from "effect/Effect"
import type { SourceLocation } from "../../plan/ast.ts"
import type * as Effects from "../../plan/Effects.ts"
import type * as Plan from "../../plan/Plan.ts"
import type { Edge, GraphNode, Role } from "../graph/model.ts"
import type { FlowInstance } from "./instance.ts"

/** One node of the graph that a run was driven from. */
export interface NodeSummary {
  readonly id: string
  readonly kind: string
  readonly dependsOn: ReadonlyArray<string>
  readonly tier: Effects.Tier
  /** The tag of the action or flow that the node calls. */
  readonly action?: string | undefined
  readonly effects?: Plan.NodeEffects | undefined
  readonly declaredAt?: SourceLocation | undefined
  /** The length of its parent's id, which is a prefix of its own. The root has none. */
  readonly parentLength?: number | undefined
  readonly role?: Role | undefined
  /** Which join, call, continuation or outcome it is, where its kind has several. */
  readonly mode?: string | undefined
}

/** One edge of the recorded graph. A page holds the edges that end on its nodes. */
export type EdgeSummary = Edge

/** How a node left the walk: it ran, was served from the record, raised, or was never reached. */
export type NodeOutcome = "built" | "clean" | "failed" | "skipped"

interface Page {
  readonly sourceId: string
  readonly flow: string
  readonly generation: number
  readonly page: number
  readonly pages: number
  readonly nodes: ReadonlyArray<NodeSummary>
  readonly edges: ReadonlyArray<EdgeSummary>
}

/** The first page of a graph. */
export interface PlanRecorded extends Page {
  readonly _tag: "PlanRecorded"
  readonly nodeCount: number
}

/** A further page of the same graph. A node may come again, with more of its `dependsOn`. */
export interface SubgraphAppended extends Page {
  readonly _tag: "SubgraphAppended"
}

/** The walk has begun a node. */
export interface NodeScheduled {
  readonly _tag: "NodeScheduled"
  readonly sourceId: string
  readonly nodeId: string
  readonly kind: string
  readonly attempt: number
  readonly action?: string | undefined
}

/** The walk is done with a node. `value` is its result or its failure, whole and unmasked. */
export interface NodeSettled {
  readonly _tag: "NodeSettled"
  readonly sourceId: string
  readonly nodeId: string
  readonly outcome: NodeOutcome
  readonly attempts: number
  readonly stepKeyDigests: ReadonlyArray<string>
  readonly action?: string | undefined
  readonly value?: unknown
}

/** Any record of a walk. `sourceId` is the same at every replay, so a runtime can keep one of each. */
export type NodeRecord = PlanRecorded | SubgraphAppended | NodeScheduled | NodeSettled

/** Hears what `NodeScheduled` and `NodeSettled` would say of a node. */
export interface NodeListener {
  (node: GraphNode, state: "running" | NodeOutcome, value: unknown): void
  /** Whether an earlier walk went into this node. A branch keeps the arm that it took then. */
  readonly wasEntered?: (node: GraphNode) => boolean
  /** For a walk that only checks a record: a chain goes past steps that cannot finish, to come to this one. */
  readonly mustReach?: (node: GraphNode) => boolean
  /**
   * The plan's own code has thrown at this node, or has given it a payload that does not fit. If this gives true, the
   * node does not fail, and the walk suspends. `missing` are the fields that the node read and found nothing in.
   */
  readonly holdsOnDefect?: (node: GraphNode, defect: unknown, missing: ReadonlyArray<string>) => boolean
}

/** Takes the records of a walk. */
export type NodeRecorder = (record: NodeRecord) => Effect.Effect<void, never, FlowInstance>
