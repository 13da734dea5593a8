/** The shape of a built graph. */
import type { Ast, SourceLocation } from "../../plan/ast.ts"
import type * as Effects from "../../plan/Effects.ts"
import type { GraphBuildError } from "../../plan/GraphBuildError.ts"
import type * as Placement from "../../plan/Placement.ts"
import type * as Plan from "../../plan/Plan.ts"
import type { Template } from "../../plan/template.ts"

/** Why one node depends on another: for its result, to run after it, or to recover from it. */
export type EdgeReason = "value" | "continuation" | "failure"

/** A dependency, from the node that produces to the node that consumes. */
export interface Edge {
  readonly from: string
  readonly to: string
  readonly reason: EdgeReason
}

/** Everything that a node can be to its parent. */
export const roles = [
  "body",
  "member",
  "step",
  "source",
  "first",
  "next",
  "subject",
  "then",
  "else",
  "list",
  "each",
  "protected",
  "failure",
  "undoable",
  "undo"
] as const

/** What a node is to its parent. */
export type Role = (typeof roles)[number]

/** One node of a plan, at its structural address. */
export interface GraphNode {
  readonly id: string
  readonly kind: Ast["_tag"]
  /** The ids that its incoming edges come from. */
  readonly dependencies: ReadonlyArray<string>
  readonly capabilities: ReadonlyArray<string>
  readonly placement: Placement.Placement | undefined
  readonly draft: Plan.NodeDraft
  readonly ast: Ast
  readonly declaredAt?: SourceLocation | undefined
  /** Its position in `Graph.nodes`. */
  readonly index: number
  readonly parent: GraphNode | undefined
  /** In an item of a loop: the template's node that it is a copy of. References name that one. */
  readonly original?: GraphNode
  /** What its id adds to its parent's. */
  readonly segment: string
  readonly role: Role | undefined
  /** The name of a member or of a step. */
  readonly name: string | undefined
  /** What the graph calls a decision. */
  readonly label: string | undefined
  /** For a child of `Node.steps()`, the earlier steps that its builder has asked for. */
  readonly given: ReadonlySet<GraphNode> | undefined
  /** In the order written: first, next; subject, then, else; protected, failure. */
  readonly children: ReadonlyArray<GraphNode>
  /** The value of a Succeed or Fail, or the payload of a call other than the root. */
  readonly input: Template | undefined
  /** The earlier nodes whose results `input` reads. Of a `protected` node, it reads the failure. */
  readonly reads: ReadonlyArray<GraphNode>
  /** The nodes that it waits for, whether or not it reads them. */
  readonly follows: ReadonlyArray<GraphNode>
  /** The `bindPlanned` producers that must succeed before it, or anything inside it, begins. */
  readonly gates: ReadonlyArray<GraphNode>
  /** The `bindPlanned` producers that it is written after, but may start before. */
  readonly aheadOf: ReadonlyArray<GraphNode>
  /** The innermost `Node.priority` around it, else 0. */
  readonly priority: number
  readonly effects: Plan.NodeEffects | undefined
  /** Every capability grant around it, outermost first. A handoff carries these to the next round. */
  readonly capabilityCeilings: ReadonlyArray<ReadonlyArray<string>>
}

/** What `resolveLayers` is told about one node. */
export interface LayerRequest {
  readonly nodeId: string
  readonly kind: Ast["_tag"]
  readonly capabilities: ReadonlyArray<string>
  readonly effects: Effects.Declaration | undefined
  readonly placement: unknown
}

/** The options of `Graph.build`. */
export interface BuildOptions {
  /** Names the layers that a node runs against. Called once a node, and must be pure. */
  readonly resolveLayers?: ((request: LayerRequest) => Iterable<string>) | undefined
  /** Under `stable`, a callback that is not made with `Node.capture` is a diagnostic. */
  readonly callbackIdentity?: "stable" | "process-local" | undefined
  /** The id of the root node. */
  readonly root?: string | undefined
  /** The grants that an earlier round handed on. */
  readonly capabilityCeilings?: ReadonlyArray<ReadonlyArray<string>> | undefined
}

/** A built plan. Children come before their parents, so the root is last. */
export interface Graph {
  readonly nodes: ReadonlyArray<GraphNode>
  readonly edges: ReadonlyArray<Edge>
  readonly diagnostics: ReadonlyArray<GraphBuildError>
  /** In the graph of an undo: the results that it reads from the plan around it, by node id. */
  readonly outerResults?: ReadonlyMap<string, unknown> | undefined
}
