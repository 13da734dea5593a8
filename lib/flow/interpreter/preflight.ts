/** Everything that is checked before a graph's first dispatch, in arms that may never be taken too. */
import * as Effect from "effect/Effect"
import type { FlowCallee } from "../../plan/ast.ts"
import { GraphBuildError } from "../../plan/GraphBuildError.ts"
import type * as Node from "../../plan/Node.ts"
import type { Implementation } from "../Action/model.ts"
import * as Graph from "../Graph.ts"
import type { InterpreterError, Refuse } from "./errors.ts"

export type Lookup = (tag: string) => Implementation | undefined

/** Builds the graph. A body that throws is a defect. */
export const buildGraph = (
  source: FlowCallee | Node.Any,
  payload: unknown,
  options: Graph.BuildOptions,
  refuse: Refuse
): Effect.Effect<Graph.Graph, InterpreterError> =>
  Effect.suspend(() => {
    try {
      return Effect.succeed(Graph.build(source, payload, options))
    } catch (defect) {
      if (!(defect instanceof GraphBuildError) || defect.code !== "duplicate_node") throw defect
      return Effect.fail(refuse("duplicate_node_id", defect.node, defect.message))
    }
  })

export const checkImplementation = ({ id, ast }: Graph.GraphNode, lookup: Lookup, refuse: Refuse) => {
  if (ast._tag !== "ActionCall") return undefined
  const { name, implementationVersion: declared } = ast.action
  const implementation = lookup(name)
  if (!implementation) {
    return refuse("unresolved_action", id, `The action "${name}" has no implementation. Provide its toLayer.`)
  }
  const filed = implementation.implementationVersion
  if (filed === declared) return undefined
  const declaration = `The action "${name}" is declared ${declared === undefined ? "without a version" : `at version ${declared}`}`
  return filed === undefined
    ? refuse("missing_implementation_version", id, `${declaration}, but its implementation names none`)
    : refuse("implementation_version_mismatch", id, `${declaration}, but its implementation is at version ${filed}`)
}

const checkOperation = ({ id, ast }: Graph.GraphNode, refuse: Refuse) =>
  (ast._tag === "Map" && typeof ast.f !== "function") || (ast._tag === "Branch" && typeof ast.predicate !== "function")
    ? refuse("missing_operation", id, `The ${ast._tag} node has no function to apply to its value`)
    : undefined

const checkReferences = ({ id, input, reads }: Graph.GraphNode, refuse: Refuse) => {
  if (!input?.references.length) return undefined
  const earlier = new Set(reads.map((node) => node.id))
  const stray = input.references.find((reference) => !earlier.has(reference.node))
  return (
    stray && refuse("unresolved_reference", id, `It reads "${stray.node}", which is not an earlier node of its plan`)
  )
}

/** Why this node cannot be driven, if it cannot. */
export const checkNode = (node: Graph.GraphNode, lookup: Lookup, refuse: Refuse): InterpreterError | undefined =>
  checkImplementation(node, lookup, refuse) ?? checkOperation(node, refuse) ?? checkReferences(node, refuse)

/** The first reason not to drive the graph, if there is one. */
export const preflight = (graph: Graph.Graph, lookup: Lookup, refuse: Refuse): InterpreterError | undefined => {
  const [diagnostic] = Graph.refusals(graph)
  if (diagnostic) return refuse("incomplete_graph", diagnostic.node, `${diagnostic.code}: ${diagnostic.message}`)
  for (const node of graph.nodes) {
    const refusal = checkNode(node, lookup, refuse)
    if (refusal) return refusal
  }
  return undefined
}
