/** A graph in a form that stays small at 10,000 nodes, and whose plan need be sent only once. */
import * as Schema from "effect/Schema"
import { itemId } from "../../plan/itemIds.ts"
import { stepNamesIn } from "../../plan/stepNames.ts"
import { OptionalText } from "./common.ts"
import { GraphEdge, GraphNode, LoopFacts, NodeState, type RunGraph } from "./graph.ts"

const { kind, action, role, mode, tier, label } = GraphNode.fields

/** Integers joined by commas, which cost far less to send and check than an array. */
const Integers = Schema.String

/** The part of a graph that never changes. Each list has one item a node, children before their parents. */
export const CompactPlan = Schema.Struct({
  digest: Schema.String,
  /** What each id adds to its parent's. The name of a member or a step is what follows the second dot. */
  segments: Schema.Array(Schema.String),
  /** How many places after each node its parent is, or 0 for the root. */
  parents: Integers,
  /** Each node's position in `shapes`. */
  shapeOf: Integers,
  shapes: Schema.Array(Schema.Struct({ kind, action, role, mode, tier, label })),
  /** Three for each edge: the positions of its ends, and that of its reason among `value`, `continuation`, `failure`. */
  edges: Integers
})
export type CompactPlan = typeof CompactPlan.Type

/** A round's graph. There is no `plan` when the request's `have` is its digest. */
export const CompactGraph = Schema.Struct({
  round: Schema.Int,
  flow: Schema.String,
  plan: Schema.optionalKey(CompactPlan),
  /** One digit a node: the position of its state among those of `NodeState`. */
  states: Schema.String,
  /** The position of each node that started a run, with that run's id. */
  children: Schema.Array(Schema.Tuple([Schema.Int, Schema.String])),
  /** The positions of the nodes that are `interrupted`. */
  interrupted: Schema.optionalKey(Schema.Array(Schema.Int)),
  /** The position of each loop or node of a template of which there is more to say, with that. */
  loops: Schema.optionalKey(Schema.Array(Schema.Tuple([Schema.Int, LoopFacts]))),
  damage: OptionalText
}).annotate({ identifier: "CompactGraph" })
export type CompactGraph = typeof CompactGraph.Type

const integers = (text: string) => (text === "" ? [] : text.split(",").map(Number))

/** `shownItems` has the index of the item that stands in for a template, by the position of its loop. */
const expandPlan = (plan: CompactPlan, shownItems: ReadonlyMap<number, number>) => {
  const [parents, shapeOf, ends] = [integers(plan.parents), integers(plan.shapeOf), integers(plan.edges)]
  const nodes = Array.from<Omit<GraphNode, "state">>({ length: plan.segments.length })
  for (let position = nodes.length - 1; position >= 0; position--) {
    const segment = plan.segments[position]!
    const shape = plan.shapes[shapeOf[position]!]!
    const parent = nodes[position + parents[position]!]?.id
    const item = shape.role === "each" ? shownItems.get(position + parents[position]!) : undefined
    nodes[position] = {
      id: item === undefined ? (parent ?? "") + segment : itemId(parent!, item),
      ...shape,
      ...(parent !== undefined && { parent }),
      ...(shape.role === "member" && { name: segment.slice(segment.indexOf(".", 1) + 1) }),
      ...(shape.role === "step" && { name: stepNamesIn(segment)[0]! })
    }
  }
  const edges = Array.from({ length: ends.length / 3 }, (_, edge) => ({
    from: nodes[ends[3 * edge]!]!.id,
    to: nodes[ends[3 * edge + 1]!]!.id,
    reason: GraphEdge.fields.reason.literals[ends[3 * edge + 2]!]!
  }))
  return { nodes, edges }
}

const expanded = new WeakMap<CompactPlan, ReturnType<typeof expandPlan> & { readonly shown: string }>()

/** Spells a graph out. While `plan` and the items on show stay the same, so does the array of `edges`. */
export const expandGraph = (graph: CompactGraph, plan: CompactPlan): RunGraph => {
  const { round, flow, states, children, damage } = graph
  const loops = new Map(graph.loops)
  const items = [...loops].flatMap(([at, { shownItem }]) => (shownItem === undefined ? [] : [[at, shownItem] as const]))
  const shown = items.join()
  if (expanded.get(plan)?.shown !== shown) expanded.set(plan, { ...expandPlan(plan, new Map(items)), shown })
  const { nodes, edges } = expanded.get(plan)!
  const childIds = new Map(children)
  const interrupted = new Set(graph.interrupted)
  return {
    round,
    flow,
    nodes: nodes.map((node, position) => ({
      ...node,
      state: NodeState.literals[Number(states[position])]!,
      ...loops.get(position),
      ...(interrupted.has(position) && { interrupted: true }),
      ...(childIds.has(position) && { childId: childIds.get(position)! })
    })),
    edges,
    ...(damage !== undefined && { damage })
  }
}
