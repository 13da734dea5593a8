/** Rectangles that compose. A block is entered at its top centre and left at its bottom centre. */
import type { GraphEdge, GraphNode, NodeState } from "../../lib/api/client.ts"

export type Marker = "start" | "end" | "decision" | "catch" | "try" | "parallel" | "flow" | "nothing"

export type Item = { readonly id: string; readonly state: NodeState } & (
  | { readonly type: "step" | "loop"; readonly node: GraphNode }
  | { readonly type: "marker"; readonly marker: Marker; readonly label: string }
  | {
      readonly type: "group"
      readonly node: GraphNode
      readonly members: ReadonlyArray<GraphNode>
      readonly open: boolean
    }
  | { readonly type: "junction" | "frame" | "tie" }
)

export interface Link {
  readonly from: Item
  readonly to: Item
  /** Which end the line turns near, so that it never crosses a neighbour. */
  readonly bend: "source" | "target"
  readonly label?: string | undefined
  readonly failure?: boolean | undefined
  /** Set when the link is a recorded edge. */
  readonly reason?: GraphEdge["reason"]
}

interface Part {
  readonly block: Block
  readonly x: number
  readonly y: number
  /** Written above the block's entry. */
  readonly caption?: string | undefined
}

export interface Block {
  readonly width: number
  readonly height: number
  readonly entry: Item
  readonly exit: Item
  /** What is drawn over the block's whole area. */
  readonly item?: Item
  readonly parts: ReadonlyArray<Part>
  readonly links: ReadonlyArray<Link>
}

export interface Arm {
  readonly block: Block
  readonly label: string | undefined
  readonly failure?: boolean
}

const gap = { row: 22, column: 20, fork: 50, join: 28, frame: 14, caption: 30, tie: 52 }

export const card = { width: 232, height: 52 }

const sizeOf = (item: Item): readonly [width: number, height: number] => {
  if (item.type === "marker")
    return [Math.min(item.marker === "decision" ? 400 : 232, 48 + 2 * Math.ceil(item.label.length * 3.4)), 26]
  if (item.type === "tie") return [gap.tie, card.height]
  if (item.type === "loop") return [300, item.node.counts ? 92 : card.height]
  if (item.type === "group") return [300, 72]
  return item.type === "step" ? [card.width, card.height] : [2, 2]
}

export const single = (item: Item): Block => {
  const [width, height] = sizeOf(item)
  return { width, height, entry: item, exit: item, item, parts: [], links: [] }
}

export const sequence = (first: Block, next: Block): Block => {
  const width = Math.max(first.width, next.width)
  return {
    width,
    height: first.height + gap.row + next.height,
    entry: first.entry,
    exit: next.exit,
    parts: [
      { block: first, x: (width - first.width) / 2, y: 0 },
      { block: next, x: (width - next.width) / 2, y: first.height + gap.row }
    ],
    links: [{ from: first.exit, to: next.entry, bend: "source" }]
  }
}

/** The block with a name above it. */
export const captioned = (caption: string, block: Block): Block => {
  const { width, entry, exit } = block
  const y = gap.caption - gap.row
  return { width, height: block.height + y, entry, exit, parts: [{ block, x: 0, y, caption }], links: [] }
}

/** `aside` to the right of `main`, joined to it by `tie`. The way through stays in the middle. */
export const beside = (main: Block, tie: Item, aside: Block): Block => {
  const margin = gap.tie + aside.width
  const parts = [
    { block: main, x: margin, y: 0 },
    { block: single(tie), x: margin + main.width, y: 0 },
    { block: aside, x: margin + main.width + gap.tie, y: 0 }
  ]
  const [width, height] = [main.width + 2 * margin, Math.max(main.height, aside.height, card.height)]
  return { width, height, entry: main.entry, exit: main.exit, parts, links: [] }
}

/** Arms side by side, which part at `head` and meet again at `tail`. */
export const fork = (head: Item, arms: ReadonlyArray<Arm>, tail: Item): Block => {
  const [top, bottom] = [single(head), single(tail)]
  const span = arms.reduce((sum, arm) => sum + arm.block.width + gap.column, -gap.column)
  const width = Math.max(span, top.width)
  const armsY = top.height + gap.fork
  const tailY = armsY + arms.reduce((tallest, arm) => Math.max(tallest, arm.block.height), 0) + gap.join
  const parts = [{ block: top, x: (width - top.width) / 2, y: 0 }]
  let x = (width - span) / 2
  for (const { block } of arms) {
    parts.push({ block, x, y: armsY })
    x += block.width + gap.column
  }
  parts.push({ block: bottom, x: (width - bottom.width) / 2, y: tailY })
  const links = arms.flatMap(({ block, label, failure }): Array<Link> => [
    { from: head, to: block.entry, bend: "source", label, failure },
    { from: block.exit, to: tail, bend: "target" }
  ])
  return { width, height: tailY + bottom.height, entry: head, exit: tail, parts, links }
}

/** Arms in rows between `head` and `tail`, about as wide as they are high. Lines to so many would only hide them. */
export const grid = (head: Item, arms: ReadonlyArray<Arm>, tail: Item): Block => {
  const [top, bottom] = [single(head), single(tail)]
  const cell = arms.reduce((widest, { block }) => Math.max(widest, block.width), 0) + gap.column
  const stacked = arms.reduce((sum, { block }) => sum + block.height + gap.caption, 0)
  const columns = Math.min(arms.length, Math.max(3, Math.round(Math.sqrt(stacked / cell))))
  const width = Math.max(top.width, columns * cell - gap.column)
  const parts: Array<Part> = [{ block: top, x: (width - top.width) / 2, y: 0 }]
  let [y, floor] = [0, top.height]
  for (const [index, { block, label }] of arms.entries()) {
    if (index % columns === 0) y = floor + gap.caption
    floor = Math.max(floor, y + block.height)
    parts.push({ block, x: (index % columns) * cell + (cell - gap.column - block.width) / 2, y, caption: label })
  }
  parts.push({ block: bottom, x: (width - bottom.width) / 2, y: floor + gap.row })
  return { width, height: floor + gap.row + bottom.height, entry: head, exit: tail, parts, links: [] }
}

export const framed = (frame: Item, inner: Block): Block => ({
  ...inner,
  width: inner.width + 2 * gap.frame,
  height: inner.height + 2 * gap.frame,
  item: frame,
  parts: [{ block: inner, x: gap.frame, y: gap.frame }],
  links: []
})
