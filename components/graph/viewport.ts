import type { NodeState } from "../../lib/api/client.ts"
import type { Layout, Placed } from "./layout.ts"

export const margin = 24
const readableZoom = 0.66
const urgency: ReadonlyArray<NodeState> = ["unknown", "waiting", "running", "failed"]

const isStep = ({ item }: Placed) => item.type === "step" || item.type === "folded"

/** The step that a reader came for: the selected one, else the one that holds the run up or broke it. */
export const focusOf = ({ placed }: Layout, selected: string | null): Placed | undefined => {
  const steps = placed.filter(isStep)
  return (
    steps.find(({ item }) => item.type === "step" && item.node.id === selected) ??
    urgency.map((state) => steps.findLast(({ item }) => item.state === state)).find(Boolean)
  )
}

/** Centres what fits. What does not fit is moved to show `point`, without leaving empty space at an edge. */
const offset = (view: number, content: number, point: number) =>
  content <= view ? (view - content) / 2 : Math.min(margin, Math.max(view - content - margin, view / 2 - point))

/** Shows the whole plan if it stays readable, and else the part around `focus`. */
export const openingViewport = (layout: Layout, focus: Placed | undefined, view: { width: number; height: number }) => {
  const across = Math.min(1, (view.width - margin) / layout.width)
  const whole = Math.min(across, (view.height - 2 * margin) / layout.height)
  const zoom = whole >= readableZoom ? whole : Math.max(readableZoom, Math.min(across, 0.85))
  return {
    zoom,
    x: offset(view.width, layout.width * zoom, (focus ? focus.x + focus.width / 2 : layout.width / 2) * zoom),
    y: offset(view.height, layout.height * zoom, (focus ? focus.y + focus.height / 2 : 0) * zoom)
  }
}
