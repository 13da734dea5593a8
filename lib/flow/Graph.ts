/** Builds the plan of a flow, and reads it, without running any of it. */
import type { GraphBuildError } from "../plan/GraphBuildError.ts"
import type * as Plan from "../plan/Plan.ts"
import type { Edge, Graph, GraphNode } from "./graph/model.ts"

export { build, maxDepth, maxNodes } from "./graph/build.ts"
export type { BuildOptions, Edge, EdgeReason, Graph, GraphNode, LayerRequest, Role } from "./graph/model.ts"

/** The nodes, each before any node that consumes it. */
export const nodes = (graph: Graph): ReadonlyArray<GraphNode> => graph.nodes

/** The edges, in the order of the nodes that they end on. */
export const edges = (graph: Graph): ReadonlyArray<Edge> => graph.edges

/** The problems that the build reported rather than threw. */
export const diagnostics = (graph: Graph): ReadonlyArray<GraphBuildError> => graph.diagnostics

/** The diagnostics that keep a graph from running: all but the advisory `capability_outside_grant`. */
export const refusals = (graph: Graph): ReadonlyArray<GraphBuildError> =>
  graph.diagnostics.filter((diagnostic) => diagnostic.code !== "capability_outside_grant")

/** Every node as plain data. Throws the graph's first refusal, if it has one. */
export const drafts = (graph: Graph): ReadonlyArray<Plan.NodeDraft> => {
  const [refusal] = refusals(graph)
  if (refusal !== undefined) throw refusal
  return graph.nodes.map((node) => node.draft)
}
