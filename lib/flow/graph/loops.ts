/** A `forEach` in a graph: its one template, and the copy of that which each item runs. */
import type { Ast, Builder } from "../../plan/ast.ts"
import { GraphBuildError } from "../../plan/GraphBuildError.ts"
import { itemId } from "../../plan/itemIds.ts"
import type { Graph, GraphNode } from "./model.ts"

export type LoopAst = Extract<Ast, { _tag: "ForEach" }>

/** What a reference to a loop's list reads from inside an item. */
export interface ListEntry {
  readonly item: unknown
  readonly index: number
}

/** The loop's builder as a function of the list's result, like every other builder. */
export const itemBuilderOf =
  ({ build }: LoopAst): Builder =>
  (entry: ListEntry | undefined) =>
    build(entry?.item as never, entry?.index as never)

const objectionTo = ({ ast }: GraphNode, isInCalledFlow: boolean): string | undefined => {
  if (ast._tag === "FlowCall" && ast.mode === "handoff") {
    return `hands off to "${ast.flow._tag}", which would end the round for every item. Call that flow with .child.`
  }
  if (ast._tag !== "Succeed") return undefined
  if (ast.outcome === "park") return "has a Flow.park, which would end the round for every item. Wait for a signal."
  return ast.outcome === "done" && !isInCalledFlow
    ? "has a Flow.done, which would end the flow for every item. Give the item's result with Node.succeed."
    : undefined
}

/** Throws if an item could end its round. A called flow's `done` ends only that flow. */
export const checkTemplate = (template: GraphNode): void => {
  for (const stack = [[template, false] as readonly [GraphNode, boolean]]; stack.length > 0;) {
    const [node, isInCalledFlow] = stack.pop()!
    const objection = objectionTo(node, isInCalledFlow)
    if (objection !== undefined) {
      const message = `An item of the Node.forEach at "${template.parent!.id}" ${objection}`
      throw new GraphBuildError({ code: "invalid_loop", node: node.id, path: [], message })
    }
    for (const child of node.children) stack.push([child, isInCalledFlow || node.kind === "FlowCall"])
  }
}

type Copy = { -readonly [K in keyof GraphNode]: GraphNode[K] }

/**
 * The graph of one item of `loop`, which is a node of `graph`. It begins with the loop's list, and goes on with copies
 * of the template's nodes. These keep their `index`, and their links to the nodes around the loop.
 */
export const graphOfItem = (graph: Pick<Graph, "nodes">, loop: GraphNode, index: number): Graph => {
  const [list, template] = loop.children as [GraphNode, GraphNode]
  const [offset, first] = [graph.nodes[0]!.index, list.index + 1]
  const sources = graph.nodes.slice(first - offset, template.index + 1 - offset)
  const copies = sources.map((node): Copy => ({ ...node, original: node.original ?? node }))
  const copyOf = (node: GraphNode) => copies[node.index - first] ?? node
  const copiesOf = (nodes: ReadonlyArray<GraphNode>) => (nodes.length === 0 ? nodes : nodes.map(copyOf))
  // Parents come last, and a child's id is made from its parent's.
  for (let at = copies.length - 1; at >= 0; at--) {
    const [copy, source] = [copies[at]!, sources[at]!]
    copy.parent = source === template ? loop : copyOf(source.parent!)
    copy.id = source === template ? itemId(loop.id, index) : copy.parent.id + source.segment
    for (const links of ["children", "reads", "follows", "gates", "aheadOf"] as const)
      copy[links] = copiesOf(source[links])
  }
  return { nodes: [list, ...copies], edges: [], diagnostics: [] }
}
