/** Turns a graph, or its pages, into the stored plan. Each node keeps only what its id adds to its parent's. */
import type { NodeRecord, NodeSummary, PlanRecorded, SubgraphAppended } from "../../../flow/FlowRuntime/records.ts"
import { drawEdges } from "../../../flow/graph/edges.ts"
import type { EdgeReason, Graph, GraphNode } from "../../../flow/graph/model.ts"
import { calleeOf, maximumPageBytes, modeOf } from "../../../flow/interpreter/pages.ts"
import type { Json, PlanNode, StoredPlan } from "../../../store/entries.ts"

export type Page = PlanRecorded | SubgraphAppended

const segmentOf = ({ id, parentLength = 0 }: NodeSummary) => id.slice(parentLength)

const storedNode = (summary: NodeSummary): PlanNode => {
  const { kind, role, mode, action, tier, effects, declaredAt } = summary
  const segment = segmentOf(summary)
  const name = role === "member" ? segment.slice(segment.indexOf(".", 1) + 1) : undefined
  const isAction = kind === "ActionCall"
  return {
    segment,
    kind,
    role,
    name,
    mode,
    action,
    tier: isAction ? tier : undefined,
    effects: effects as Json,
    declaredAt
  }
}

export const assemble = (pages: ReadonlyArray<Page>) => {
  const positions = new Map<string, number>()
  const nodes: Array<PlanNode & { parent?: number }> = []
  // Children come just before their parent, so those that await one are always on top of this stack.
  const orphans: Array<{ readonly node: { parent?: number }; readonly parentLength: number | undefined }> = []
  for (const summary of pages.flatMap((page) => page.nodes)) {
    if (positions.has(summary.id)) continue
    while (orphans.at(-1)?.parentLength === summary.id.length) orphans.pop()!.node.parent = nodes.length
    const node = storedNode(summary)
    positions.set(summary.id, nodes.length)
    nodes.push(node)
    orphans.push({ node, parentLength: summary.parentLength })
  }
  const edges = pages.flatMap((page) =>
    page.edges.map(({ from, to, reason }) => [positions.get(from)!, positions.get(to)!, reason] as const)
  )
  return { plan: { nodes, edges } satisfies StoredPlan, positions }
}

/** What `assemble` would make of the graph's pages. The fields come in the same order, so the digest is the same. */
export const planOf = (graph: Graph): StoredPlan => {
  const edges: Array<StoredPlan["edges"][number]> = []
  const draw = (from: GraphNode, to: GraphNode, reason: EdgeReason) => edges.push([from.index, to.index, reason])
  const nodes = graph.nodes.map((node): PlanNode => {
    drawEdges(node, draw)
    return {
      segment: node.segment,
      kind: node.kind,
      role: node.role,
      name: node.name,
      mode: modeOf(node),
      action: calleeOf(node),
      tier: node.ast._tag === "ActionCall" ? node.ast.action.tier : undefined,
      effects: node.effects as Json,
      declaredAt: node.declaredAt,
      parent: node.parent?.index
    }
  })
  return { nodes, edges }
}

/** Whether a node surely fits in a page, without measuring it. A character takes at most six bytes of JSON. */
export const isSmall = ({ segment, action = "", declaredAt, effects }: PlanNode): boolean => {
  const declared = effects === undefined ? 0 : JSON.stringify(effects).length
  return 6 * (2 * segment.length + action.length + (declaredAt?.path.length ?? 0) + declared) < maximumPageBytes - 1_000
}

// The fixed part is field names and positions. A member's name is stored beside the segment that holds it.
const nodeBytes = (node: NodeSummary) => {
  const { role, action, effects, declaredAt } = node
  const segment = segmentOf(node)
  return 200 + Buffer.byteLength(JSON.stringify([segment, role === "member" && segment, action, effects, declaredAt]))
}

/** An upper bound on the bytes that a record takes in the stored plan. */
export const storedBytes = (record: NodeRecord): number =>
  "nodes" in record ? record.nodes.reduce((total, node) => total + nodeBytes(node), 32 + 32 * record.edges.length) : 32
