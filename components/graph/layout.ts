/** Lays a plan's tree out from top to bottom, in linear time and without recursion. */
import type { GraphNode, NodeState } from "../../lib/api/client.ts"
import { actionName, humanize } from "../text/words.ts"
import type { Arm, Block, Item, Link, Marker } from "./blocks.ts"
import { beside, captioned, fork, framed, grid, sequence, single } from "./blocks.ts"
import { isStep, withSkips } from "./tree.ts"

export interface Box {
  readonly x: number
  readonly y: number
  readonly width: number
  readonly height: number
}

export interface Placed extends Box {
  readonly item: Item
  readonly caption?: string | undefined
}

export interface Layout {
  readonly width: number
  readonly height: number
  /** In reading order. */
  readonly placed: ReadonlyArray<Placed>
  readonly links: ReadonlyArray<Link>
}

/** A node and what it draws, which is nothing for plumbing. */
interface Drawn {
  readonly node: GraphNode
  readonly block: Block | undefined
}

/** A parallel group with more members than this shows as counts until it is opened. */
export const foldAbove = 8

export const hasBegun = (state: NodeState) => state !== "pending" && state !== "skipped"

const marker = (node: GraphNode, kind: Marker, label: string, state: NodeState): Item => ({
  type: "marker",
  id: `${kind}:${node.id}`,
  marker: kind,
  label,
  state
})

/** The state of a point on the way through `node`. */
const pointState = (node: GraphNode, passed: boolean): NodeState =>
  node.state === "skipped" ? "skipped" : passed ? "built" : "pending"

const succeeded = ({ state }: GraphNode) => state === "built" || state === "replayed" || state === "per_item"

const junction = (node: GraphNode): Item => ({
  type: "junction",
  id: `join:${node.id}`,
  state: pointState(node, succeeded(node))
})

const split = (node: GraphNode, kind: Marker, label: string, arms: ReadonlyArray<Arm>) => {
  const begun = arms.some((arm) => hasBegun(arm.block.entry.state))
  return fork(marker(node, kind, label, pointState(node, begun)), arms, junction(node))
}

const frame = (node: GraphNode, inner: Block) =>
  framed({ type: "frame", id: `frame:${node.id}`, state: node.state }, inner)

const titled = (node: GraphNode, kind: Marker, label: string, inner: Block) =>
  frame(node, sequence(single(marker(node, kind, label, pointState(node, hasBegun(inner.entry.state)))), inner))

const chain = (first: Block | undefined, next: Block | undefined) =>
  first && next ? sequence(first, next) : (first ?? next)

const named = ({ node, block }: Drawn) =>
  block && node.role === "step" && block.entry.id !== `loop:${node.id}` ? captioned(humanize(node.name!), block) : block

const orNothing = ({ node, block }: Drawn, label = node.mode === "done" ? "End the flow" : "No steps") =>
  block ?? single(marker(node, "nothing", label, node.state))

export const joinLabels: Record<string, string> = {
  race: "First to finish wins",
  any: "First to succeed wins",
  quorum: "Until enough succeed"
}

/** A loop is one card, with its template once beneath it. */
const loop = (node: GraphNode, template: Drawn) => {
  const head = single({ type: "loop", id: `loop:${node.id}`, state: node.state, node })
  return frame(node, sequence(head, orNothing(template)))
}

const group = (node: GraphNode, children: ReadonlyArray<Drawn>, opened: ReadonlySet<string>) => {
  // A constant in an `all` is plumbing, but in a race it can be the winner.
  const members = node.kind === "All" ? children.filter(({ block }) => block) : children
  if (members.length <= 1) return members[0]?.block
  const arms = () => members.map((member) => ({ block: orNothing(member), label: humanize(member.node.name ?? "") }))
  if (members.length <= foldAbove) {
    return frame(node, split(node, "parallel", joinLabels[node.mode ?? ""] ?? "In parallel", arms()))
  }
  const [nodes, open] = [members.map((member) => member.node), opened.has(node.id)]
  const head: Item = { type: "group", id: `group:${node.id}`, state: node.state, node, members: nodes, open }
  return open ? frame(node, grid(head, arms(), junction(node))) : single(head)
}

const recovery = (node: GraphNode, tried: Drawn, handler: Drawn) => {
  const untroubled = tried.node.state === "failed" ? "skipped" : pointState(node, succeeded(tried.node))
  const arms = [
    { block: single(marker(tried.node, "nothing", "Carry on", untroubled)), label: "If it succeeds" },
    { block: orNothing(handler, "Use a fallback"), label: "If it fails", failure: true }
  ]
  const scope = tried.block && (tried.block.parts.length === 0 ? tried.block : titled(node, "try", "Try", tried.block))
  return chain(scope, split(node, "catch", node.label ?? "Outcome", arms))
}

const withUndo = (node: GraphNode, work: Drawn, undo: Drawn) => {
  const asOne = (drawn: Drawn) =>
    drawn.block?.item ? drawn.block : drawn.block ? frame(drawn.node, drawn.block) : orNothing(drawn)
  return beside(asOne(work), { type: "tie", id: `tie:${node.id}`, state: undo.node.state }, asOne(undo))
}

const draw = (
  node: GraphNode,
  children: ReadonlyArray<Drawn>,
  opened: ReadonlySet<string>,
  decisions: ReadonlyMap<string, string>
): Block | undefined => {
  const child = (role: GraphNode["role"]) => children.find((drawn) => drawn.node.role === role)!
  const step = () => single({ type: "step", id: `step:${node.id}`, state: node.state, node })
  if (children.length === 0) return isStep(node, undefined) ? step() : undefined
  switch (node.kind) {
    case "AndThen":
      return chain(children[0]!.block, children[1]?.block)
    case "ForEach":
      return chain(child("list").block, loop(node, child("each")))
    case "Steps":
      return children.map(named).reduce(chain)
    case "All":
    case "Race":
      return group(node, children, opened)
    case "Branch": {
      const arms = [
        { block: orNothing(child("then")), label: node.label ? "Yes" : "Condition met" },
        { block: orNothing(child("else")), label: node.label ? "No" : "Otherwise" }
      ]
      return chain(
        child("subject").block,
        split(node, "decision", node.label ?? decisions.get(node.id) ?? "Decision", arms)
      )
    }
    case "Undo":
      return withUndo(node, child("undoable"), child("undo"))
    case "Catch":
      return recovery(node, child("protected"), child("failure"))
    default: {
      const { block } = children[0]!
      if (node.kind === "FlowCall" && node.parent !== undefined) {
        return block && titled(node, "flow", actionName(node.action ?? "flow"), block)
      }
      return isStep(node, children[0]!.node) ? chain(block, step()) : block
    }
  }
}

const place = (whole: Block): Layout => {
  const placed: Array<Placed> = []
  const links: Array<Link> = []
  const captions = new Map<Item, string>()
  const stack = [{ block: whole, x: 0, y: 0 }]
  for (let next = stack.pop(); next; next = stack.pop()) {
    const { block, x, y } = next
    const { item, width, height } = block
    if (item) placed.push({ item, x, y, width, height, caption: captions.get(item) })
    for (const link of block.links) links.push(link)
    for (const part of block.parts.toReversed()) {
      const outer = captions.get(part.block.entry)
      if (part.caption) captions.set(part.block.entry, outer ? `${outer} › ${part.caption}` : part.caption)
      stack.push({ block: part.block, x: x + part.x, y: y + part.y })
    }
  }
  return { width: whole.width, height: whole.height, placed, links }
}

/**
 * `nodes` has children before their parents and is not empty. `opened` names the wide groups to show in full, and
 * `decisions` has the label of each branch.
 */
export const layOut = (
  nodes: ReadonlyArray<GraphNode>,
  opened: ReadonlySet<string> = new Set(),
  decisions: ReadonlyMap<string, string> = new Map()
): Layout => {
  const childrenOf = new Map<string | undefined, Array<Drawn>>()
  for (const node of withSkips(nodes)) {
    const siblings = childrenOf.get(node.parent) ?? []
    siblings.push({ node, block: draw(node, childrenOf.get(node.id) ?? [], opened, decisions) })
    childrenOf.set(node.parent, siblings)
  }
  const { node: root, block } = childrenOf.get(undefined)![0]!
  const start = single(marker(root, "start", "Start", "built"))
  const end = single(marker(root, "end", "End", succeeded(root) ? "built" : "pending"))
  return place(sequence(block ? sequence(start, block) : start, end))
}
