import type { Viewport } from "@xyflow/react"
import type { NodeState } from "../../lib/api/client.ts"
import { itemId } from "../../lib/plan/itemIds.ts"
import type { Box, Layout, Placed } from "./layout.ts"

type Size = Pick<Box, "width" | "height">

export const margin = 24
export const readableZoom = 0.66
const urgency: ReadonlyArray<NodeState> = ["unknown", "waiting", "running", "failed"]

const nodeOf = ({ item }: Placed) => ("node" in item ? item.node : undefined)
const isCard = ({ item }: Placed) => item.type === "step" || (item.type === "group" && !item.open)

const showsItem = ({ item }: Placed, address: string) =>
  item.type === "loop" && itemId(item.node.id, item.node.shownItem ?? -1) === address

/** The card that stands for a node. */
export const cardOf = ({ placed }: Layout, nodeId: string | null): Placed | undefined =>
  nodeId === null
    ? undefined
    : (placed.find((place) => nodeOf(place)?.id === nodeId) ?? placed.find((place) => showsItem(place, nodeId)))

/** The step that holds the run up or broke it. */
export const currentOf = ({ placed }: Layout): Placed | undefined => {
  for (const state of urgency) {
    const cards = placed.filter((place) => isCard(place) && place.item.state === state)
    // Plumbing only takes on the state of a step inside it.
    const parents = new Set(cards.map((card) => nodeOf(card)!.parent))
    const card = cards.findLast((other) => !parents.has(nodeOf(other)!.id))
    if (card) return card
  }
}

export const middleOf = ({ x, y, width, height }: Box) => [x + width / 2, y + height / 2] as const

export const contains = (outer: Box, inner: Box) =>
  inner.x >= outer.x &&
  inner.y >= outer.y &&
  inner.x + inner.width <= outer.x + outer.width &&
  inner.y + inner.height <= outer.y + outer.height

/** The part of the plan that a view of this size shows. */
export const seenThrough = ({ x, y, zoom }: Viewport, { width, height }: Size): Box => ({
  x: -x / zoom,
  y: -y / zoom,
  width: width / zoom,
  height: height / zoom
})

/** Centres what fits. What does not fit is moved to show `point`, without leaving empty space at an edge. */
const offset = (view: number, content: number, point: number) =>
  content <= view ? (view - content) / 2 : Math.min(margin, Math.max(view - content - margin, view / 2 - point))

/** Shows the whole plan if it stays readable, and else the part around `focus`. */
export const openingViewport = (layout: Layout, focus: Placed | undefined, view: Size) => {
  const across = Math.min(1, (view.width - margin) / layout.width)
  const whole = Math.min(across, (view.height - 2 * margin) / layout.height)
  const zoom = whole >= readableZoom ? whole : Math.max(readableZoom, Math.min(across, 0.85))
  return {
    zoom,
    x: offset(view.width, layout.width * zoom, (focus ? focus.x + focus.width / 2 : layout.width / 2) * zoom),
    y: offset(view.height, layout.height * zoom, (focus ? focus.y + focus.height / 2 : 0) * zoom)
  }
}
