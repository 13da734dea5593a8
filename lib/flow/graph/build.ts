/** The walk that turns a tree of Nodes into a graph. It keeps its own stack, so depth is refused and never overflows. */
import { memoize } from "effect/Function"
import type { Ast, FlowCallee } from "../../plan/ast.ts"
import { isCaptured } from "../../plan/callback.ts"
import { captureInput } from "../../plan/captureInput.ts"
import { watchFieldReads } from "../../plan/fieldReads.ts"
import type { GraphBuildError } from "../../plan/GraphBuildError.ts"
import * as Node from "../../plan/Node.ts"
import * as Planned from "../../plan/Planned.ts"
import type { Template } from "../../plan/template.ts"
import { type Authority, overreach, rootAuthority } from "./authority.ts"
import { dependenciesOf, edgesOf, placeGates } from "./edges.ts"
import { subtreeOf } from "./gates.ts"
import { labelOf } from "./labels.ts"
import type { BuildOptions, Graph, GraphNode } from "./model.ts"
import { Guard } from "./placeholders/Guard.ts"
import { unproven, unprovenSteps } from "./placeholders/ResultCheck.ts"
import { PlanNode, type Slot } from "./PlanNode.ts"
import { refusal, slotsOf, type Walk } from "./slots.ts"

/** How far beneath the root a node may be. */
export const maxDepth = 1_000

/** The most nodes in one graph. */
export const maxNodes = 100_000

const splitAdvice = "Split it into rounds with flow.to, or into children with flow.child."

// Branch and catch arms are not here: they enter no key, since all that they build is in the plan.
const keyedCallback = (ast: Ast): readonly [label: string, callback: unknown] | undefined => {
  if (ast._tag === "Map") return ["mapper", ast.f]
  if (ast._tag === "Branch") return ["predicate", ast.predicate]
  if (ast._tag === "AndThen" && ast.mode === "bind") return ["builder", ast.build]
  if (ast._tag === "FlowCall" && ast.mode === "inline") return ["body", ast.flow.body]
  return undefined
}

const edgesOnce = memoize(edgesOf)

// A run needs no edges, so they are listed when something asks. One getter serves all graphs, because V8 keeps each
// new one, and all that it closes over, until a full collection.
const lazyEdges = {
  enumerable: true,
  get(this: Graph) {
    return edgesOnce(this.nodes)
  }
}

const graphOf = (nodes: Graph["nodes"], diagnostics: Graph["diagnostics"]): Graph =>
  Object.defineProperty({ nodes, diagnostics }, "edges", lazyEdges) as Graph

class Builder implements Walk {
  private readonly nodes: Array<PlanNode> = []
  private readonly diagnostics: Array<GraphBuildError> = []
  private readonly stack: Array<{ readonly node: PlanNode; readonly slots: Iterator<Slot> }> = []
  // Ids grow with depth and hashing one flattens it, so `byId` holds only the nodes that something may read.
  private readonly byId = new Map<string, PlanNode>()
  private indexed = 0
  private hasDottedName = false
  private readonly options: BuildOptions

  private readonly guard: Guard | undefined

  constructor(options: BuildOptions, isGuarded: boolean) {
    this.options = options
    this.guard = isGuarded ? new Guard((id) => this.find(id)) : undefined
  }

  checkUse(node: PlanNode, callback: unknown, input: Template): void {
    this.guard?.check(node, callback, input)
  }

  checkStep(chain: PlanNode, callback: unknown): void {
    this.guard?.checkStep(chain, callback)
  }

  plannedFor(node: PlanNode): unknown {
    this.byId.set(node.id, node)
    return Planned.make(node.id)
  }

  report(diagnostic: GraphBuildError): void {
    this.diagnostics.push(diagnostic)
  }

  build(ast: Ast, isFlow: boolean): Graph {
    watchFieldReads(
      (field) => this.guard?.reads.push(field),
      () => this.walk(ast, isFlow)
    )
    // Two addresses can spell one id only through a member's name that holds the separator.
    if (this.hasDottedName) this.refuseDuplicates()
    this.guard?.finish(this.nodes)
    return graphOf(this.nodes, this.diagnostics)
  }

  private walk(ast: Ast, isFlow: boolean): void {
    const authority = rootAuthority(this.options.capabilityCeilings)
    this.enter(new PlanNode({ ast, segment: this.options.root ?? "root" }, undefined, authority), authority, isFlow)
    for (let top = this.stack.at(-1); top !== undefined; top = this.stack.at(-1)) {
      const { node } = top
      const next = top.slots.next()
      if (next.done) this.leave(this.stack.pop()!.node)
      else this.enter(new PlanNode(next.value, node, node.authority), node.authority, false)
    }
  }

  private enter(node: PlanNode, outer: Authority, isRootFlow: boolean): void {
    const { ast } = node
    if (this.stack.length > maxDepth) {
      throw refusal(node, "graph_too_deep", `The plan nests more than ${maxDepth} levels deep. ${splitAdvice}`)
    }
    if (this.nodes.length + this.stack.length >= maxNodes) {
      throw refusal(node, "graph_too_large", `The plan has more than ${maxNodes} nodes. ${splitAdvice}`)
    }
    if (!Number.isSafeInteger(node.priority)) {
      throw refusal(node, "invalid_priority", `The priority of "${node.id}" must be a safe integer.`)
    }
    if (node.role === "member" && node.name!.includes(".")) this.hasDottedName = true
    if (!isRootFlow) node.input = ast.captured ?? captureInput(ast, node.id)
    if (node.input?.references.length) {
      node.reads = [...new Set(node.input.references.flatMap((reference) => this.find(reference.node) ?? []))]
    }
    if (outer.envelope || outer.granted) {
      if (ast._tag === "ActionCall") this.diagnostics.push(...overreach(node, ast.action, ast.action.name, outer))
      if (ast._tag === "FlowCall") this.diagnostics.push(...overreach(node, ast.flow, ast.flow._tag, outer))
    }
    if (this.options.callbackIdentity === "stable") this.checkCallback(node)
    if (ast._tag === "ActionCall") this.leave(node)
    else this.stack.push({ node, slots: slotsOf(node, this) })
  }

  private leave(node: PlanNode): void {
    node.index = this.nodes.push(node) - 1
    node.parent?.children.push(node)
    node.dependencies = dependenciesOf(node)
    node.label = labelOf(node)
    placeGates(node)
    const { resolveLayers } = this.options
    if (resolveLayers === undefined) return
    const { id: nodeId, kind, capabilities, placement } = node
    const layers = resolveLayers({ nodeId, kind, capabilities, effects: node.authority.envelope, placement })
    node.layers = [...new Set(layers)].toSorted()
  }

  // A reference made by hand may name any node built so far. One that names none is the interpreter's to refuse.
  private find(id: string): PlanNode | undefined {
    while (!this.byId.has(id) && this.indexed < this.nodes.length) {
      const node = this.nodes[this.indexed++] as PlanNode
      this.byId.set(node.id, node)
    }
    return this.byId.get(id)
  }

  private checkCallback(node: PlanNode): void {
    const [label, callback] = keyedCallback(node.ast) ?? []
    if (label === undefined || isCaptured(callback)) return
    const message =
      `The ${label} at "${node.id}" has no stable identity. Wrap it in Node.capture(captures, fn), ` +
      'or build with callbackIdentity: "process-local".'
    this.report(refusal(node, "unstable_callback", message, [label]))
  }

  private refuseDuplicates(): void {
    const ids = new Set<string>()
    for (const node of this.nodes) {
      if (ids.has(node.id)) {
        throw refusal(node, "duplicate_node", `Two nodes have the id "${node.id}". Rename the member that has a dot.`)
      }
      ids.add(node.id)
    }
  }
}

/** Builds the graph of a flow with this payload, or of a bare node. Throws a GraphBuildError for a fatal mistake. */
export const build = (flowOrNode: FlowCallee | Node.Any, payload: unknown = {}, options: BuildOptions = {}): Graph => {
  if (Node.isNode(flowOrNode)) return new Builder(options, true).build(flowOrNode.ast, false)
  if (typeof flowOrNode?.body !== "function") throw new TypeError("Graph.build takes a flow or a node")
  return new Builder(options, true).build({ _tag: "FlowCall", mode: "inline", flow: flowOrNode, payload }, true)
}

/** Builds a flow's graph without looking for tests of placeholders. Such a graph must never be run. */
export const buildUnguarded = (flow: FlowCallee, payload: unknown): Graph =>
  new Builder({}, false).build({ _tag: "FlowCall", mode: "inline", flow, payload }, true)

/**
 * Builds an undo as a plan of its own, under the id `root`. `arm` is the undo in the plan around it, whose build has
 * checked it already. `ast` is that node's, or what the check of its builder has made of it.
 */
export const buildUndo = (arm: GraphNode, ast: Ast, root: string, outerResults: Graph["outerResults"]): Graph => {
  const graph = new Builder({ root, capabilityCeilings: arm.capabilityCeilings }, false).build(ast, false)
  const byId = new Map(graph.nodes.map((node) => [node.id, node]))
  for (const node of subtreeOf(arm, { childrenOf: ({ children }) => children })) {
    const built = byId.get(root + node.id.slice(arm.id.length))
    for (const marks of [unproven, unprovenSteps]) if (built && marks.has(node)) marks.add(built)
  }
  return Object.assign(graph, { outerResults })
}
