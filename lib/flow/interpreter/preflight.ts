/** Everything that is checked before a graph's first dispatch, in arms that may never be taken too. */
import * as Effect from "effect/Effect"
import type { FlowCallee } from "../../plan/ast.ts"
import { digestJson } from "../../plan/digest.ts"
import { GraphBuildError } from "../../plan/GraphBuildError.ts"
import type * as Node from "../../plan/Node.ts"
import type { Implementation } from "../Action/model.ts"
import type * as Flow from "../Flow/model.ts"
import * as Graph from "../Graph.ts"
import { inlinePayload } from "../graph/calls.ts"
import { describeSharedName, isSameAction, isSameFlow, isSameSource } from "../sharedNames.ts"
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
    return refuse(
      "unresolved_action",
      id,
      `The action "${name}" has no implementation. Add its implement(...) or toLayer(...) to the Layer of your flows.`
    )
  }
  const filed = implementation.implementationVersion
  if (filed === declared) {
    const implemented = implementation.declaration
    if (!implemented || isSameAction(implemented, ast.action)) return undefined
    return refuse("duplicate_name", id, describeSharedName("action", name, implemented, ast.action))
  }
  const declaration = `The action "${name}" is declared ${declared === undefined ? "without a version" : `at version ${declared}`}`
  return filed === undefined
    ? refuse("missing_implementation_version", id, `${declaration}, but its implementation names none`)
    : refuse("implementation_version_mismatch", id, `${declaration}, but its implementation is at version ${filed}`)
}

/** The plan that a flow would have for the payload of a call, if that can be built before the payload is real. */
const planFor = (flow: FlowCallee, { id, input }: Graph.GraphNode): string | undefined => {
  try {
    return digestJson(Graph.drafts(Graph.build(flow, inlinePayload(flow, input!, id))))
  } catch {
    return undefined
  }
}

/** A child or a next round is found by its name, so the flow that `find` gives must be the one that a node calls. */
export const checkTargets = (graph: Graph.Graph, find: (tag: string) => Flow.Any | undefined, refuse: Refuse) => {
  let met: Map<string, Flow.Any> | undefined
  for (const node of graph.nodes) {
    const { ast } = node
    if (ast._tag !== "FlowCall" || ast.mode === "inline") continue
    const called = ast.flow as Flow.Any
    const found = find(called._tag) ?? met?.get(called._tag)
    if (found === undefined) (met ??= new Map()).set(called._tag, called)
    if (found === undefined || isSameFlow(found, called)) continue
    // A function may make its flow anew at each call. That does no harm while the copies would do the same.
    if (isSameSource(found, called) && planFor(found, node) === planFor(called, node)) continue
    return refuse("duplicate_name", node.id, describeSharedName("flow", called._tag, found, called))
  }
  return undefined
}

const checkOperation = ({ id, ast }: Graph.GraphNode, refuse: Refuse) =>
  (ast._tag === "Map" && typeof ast.f !== "function") || (ast._tag === "Branch" && typeof ast.predicate !== "function")
    ? refuse("missing_operation", id, `The ${ast._tag} node has no function to apply to its value`)
    : undefined

type OuterResults = Graph.Graph["outerResults"]

const checkReferences = ({ id, input, reads }: Graph.GraphNode, refuse: Refuse, outer: OuterResults) => {
  if (!input?.references.length) return undefined
  const earlier = new Set(reads.map((node) => node.id))
  const stray = input.references.find(({ node }) => !earlier.has(node) && !outer?.has(node))
  return (
    stray && refuse("unresolved_reference", id, `It reads "${stray.node}", which is not an earlier node of its plan`)
  )
}

/** Why this node cannot be driven, if it cannot. */
export const checkNode = (
  node: Graph.GraphNode,
  lookup: Lookup,
  refuse: Refuse,
  outer?: OuterResults
): InterpreterError | undefined =>
  checkImplementation(node, lookup, refuse) ?? checkOperation(node, refuse) ?? checkReferences(node, refuse, outer)

/** The first reason not to drive the graph, if there is one. */
export const preflight = (graph: Graph.Graph, lookup: Lookup, refuse: Refuse): InterpreterError | undefined => {
  const [diagnostic] = Graph.refusals(graph)
  if (diagnostic) return refuse("incomplete_graph", diagnostic.node, `${diagnostic.code}: ${diagnostic.message}`)
  for (const node of graph.nodes) {
    const refusal = checkNode(node, lookup, refuse, graph.outerResults)
    if (refusal) return refusal
  }
  return undefined
}
