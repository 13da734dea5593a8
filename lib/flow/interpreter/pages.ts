/** Cuts a graph into records that each fit a byte budget, whatever its fan-in. */
import { jsonBytes } from "../../plan/values.ts"
import type { NodeRecord, NodeSummary, PlanRecorded, SubgraphAppended } from "../FlowRuntime/records.ts"
import type { Edge, Graph, GraphNode } from "../graph/model.ts"
import type { Refuse } from "./errors.ts"

/** The most bytes in one page of a recorded plan, with its envelope. */
export const maximumPageBytes = 12_000

type Measure = (record: NodeRecord) => number

interface Content {
  readonly nodes: Array<NodeSummary>
  readonly edges: Array<Edge>
}

export const calleeOf = ({ ast }: GraphNode): string | undefined =>
  ast._tag === "ActionCall" ? ast.action.name : ast._tag === "FlowCall" ? ast.flow._tag : undefined

export const modeOf = ({ ast }: GraphNode): string | undefined =>
  "mode" in ast ? ast.mode : "outcome" in ast ? ast.outcome : undefined

const summarise = (node: GraphNode): NodeSummary => {
  const { id, kind, ast, role, effects, declaredAt, parent } = node
  const action = calleeOf(node)
  const mode = modeOf(node)
  return {
    id,
    kind,
    dependsOn: node.dependencies,
    tier: ast._tag === "ActionCall" ? ast.action.tier : "sealed",
    ...(action !== undefined && { action }),
    ...(effects && { effects }),
    ...(declaredAt && { declaredAt }),
    ...(parent && { parentLength: parent.id.length, role }),
    ...(mode && { mode })
  }
}

const incomingEdges = (graph: Graph) => {
  const incoming = new Map<string, Array<Edge>>()
  for (const edge of graph.edges) {
    const edges = incoming.get(edge.to)
    if (edges) edges.push(edge)
    else incoming.set(edge.to, [edge])
  }
  return incoming
}

/** Fills pages in order. `cost` must give what a content adds to an empty page, and no less than it adds to any. */
const fill = (graph: Graph, room: number, cost: (content: Content) => number, refuse: Refuse) => {
  const pages: Array<Content> = [{ nodes: [], edges: [] }]
  const incoming = incomingEdges(graph)
  let used = 0

  const seat = (node: NodeSummary, edges: ReadonlyArray<Edge>, bytes: number) => {
    if (bytes > room) {
      throw refuse("node_record_too_large", node.id, `Its record does not fit a page of ${maximumPageBytes} bytes`)
    }
    if (used + bytes > room) {
      pages.push({ nodes: [], edges: [] })
      used = 0
    }
    pages.at(-1)!.nodes.push(node)
    pages.at(-1)!.edges.push(...edges)
    used += bytes
  }

  const spread = (node: NodeSummary, edges: ReadonlyArray<Edge>) => {
    const bare = cost({ nodes: [{ ...node, dependsOn: [] }], edges: [] })
    let dependsOn: Array<string> = []
    seat({ ...node, dependsOn }, [], bare)
    const makeRoom = (withItem: number) => {
      const bytes = withItem - bare + 1
      if (used + bytes <= room) used += bytes
      else seat({ ...node, dependsOn: (dependsOn = []) }, [], bare + bytes)
    }
    for (const dependency of node.dependsOn) {
      makeRoom(cost({ nodes: [{ ...node, dependsOn: [dependency] }], edges: [] }))
      dependsOn.push(dependency)
    }
    for (const edge of edges) {
      makeRoom(cost({ nodes: [{ ...node, dependsOn: [] }], edges: [edge] }))
      pages.at(-1)!.edges.push(edge)
    }
  }

  for (const node of graph.nodes.map(summarise)) {
    const edges = incoming.get(node.id) ?? []
    const bytes = cost({ nodes: [node], edges })
    if (bytes <= room) seat(node, edges, bytes)
    else spread(node, edges)
  }
  return pages
}

/** A stored node has its segment in place of its id, which grows with depth. The fixed part is field names. */
const nodeBytes = ({ id, parentLength, role, action, effects, declaredAt }: NodeSummary) => {
  const segment = id.slice(parentLength)
  return 200 + jsonBytes([segment, (role === "member" || role === "step") && segment, action, effects, declaredAt])
}

/** An upper bound on the bytes that a page takes in a stored plan. */
const storedBytes: Measure = (record) =>
  "nodes" in record ? record.nodes.reduce((total, node) => total + nodeBytes(node), 32 + 32 * record.edges.length) : 32

/** Spares most plans the measuring. A character takes at most six bytes of JSON. */
export const surelyFitsPage = (node: GraphNode): boolean => {
  const { segment, declaredAt, effects } = node
  const declared = (declaredAt?.path.length ?? 0) + (effects === undefined ? 0 : JSON.stringify(effects).length)
  return 6 * (2 * segment.length + (calleeOf(node)?.length ?? 0) + declared) < maximumPageBytes - 1_000
}

/** Throws an InterpreterError if some node cannot fit a page even without its dependencies. */
export const pagesOf = (
  graph: Graph,
  flow: string,
  refuse: Refuse,
  measure: Measure = storedBytes
): ReadonlyArray<PlanRecorded | SubgraphAppended> => {
  const record = (content: Content, page: number, pages: number): PlanRecorded | SubgraphAppended => {
    const fields = { sourceId: `plan/0/${page}`, flow, generation: 0, page, pages, ...content }
    return page === 0
      ? { _tag: "PlanRecorded", ...fields, nodeCount: graph.nodes.length }
      : { _tag: "SubgraphAppended", ...fields }
  }
  const most = graph.nodes.length + 2 * graph.edges.length
  const empty = measure(record({ nodes: [], edges: [] }, 0, most))
  const envelope = Math.max(empty, measure(record({ nodes: [], edges: [] }, most, most)))
  // Two more for the commas before a node and before its first edge.
  const cost = (content: Content) => measure(record(content, 0, most)) - empty + 2
  return fill(graph, maximumPageBytes - envelope, cost, refuse).map((content, page, all) =>
    record(content, page, all.length)
  )
}
