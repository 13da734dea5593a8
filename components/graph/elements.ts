/** Turns a layout into React Flow's nodes and edges. Sizes and handles are given, so nothing waits to be measured. */
import { Position } from "@xyflow/react"
import type { Link } from "./blocks.ts"
import type { Box, Layout, Placed } from "./layout.ts"
import type { ItemNode } from "./PlanItem.tsx"
import { type LinkEdge, wasTaken } from "./PlanLink.tsx"

/** Thousands of lines can pass through one view. Those that start in it are drawn first. */
const maxLines = 300

const overlap = (a: Box, b: Box) =>
  a.x <= b.x + b.width && b.x <= a.x + a.width && a.y <= b.y + b.height && b.y <= a.y + a.height

const around = (from: Box, to: Box): Box => {
  const [x, y] = [Math.min(from.x, to.x), Math.min(from.y, to.y)]
  const [right, bottom] = [
    Math.max(from.x + from.width, to.x + to.width),
    Math.max(from.y + from.height, to.y + to.height)
  ]
  return { x, y, width: right - x, height: bottom - y }
}

const nodeOf = ({ item, x, y, width, height, caption }: Placed, drawn: boolean): ItemNode => ({
  id: item.id,
  type: "item",
  position: { x, y },
  width,
  height,
  measured: { width, height },
  zIndex: item.type === "frame" ? -1 : 2,
  handles: [
    { type: "target", position: Position.Top, x: width / 2, y: 0, width: 0, height: 0 },
    { type: "source", position: Position.Bottom, x: width / 2, y: height, width: 0, height: 0 }
  ],
  domAttributes: { "aria-roledescription": undefined },
  data: drawn ? { item, caption } : {}
})

const edgeOf = (link: Link, early: boolean): LinkEdge => ({
  id: JSON.stringify([link.from.id, link.to.id, link.reason]),
  type: link.reason ? "recorded" : "link",
  source: link.from.id,
  target: link.to.id,
  // Arms share their first and last stretch, where the one that was taken must show.
  zIndex: wasTaken(link) ? 1 : 0,
  domAttributes: { "aria-hidden": true },
  data: { link, early }
})

const remembering = <Key, Value>(make: (key: Key) => Value) => {
  const made = new Map<Key, Value>()
  return (key: Key) => made.get(key) ?? made.set(key, make(key)).get(key)!
}

/**
 * Gives the elements that touch an area, or all of them. React Flow's own culling visits every element on every
 * frame. Each element is made once, so that a move renders only what it brings into view.
 */
export const elementsOf = ({ placed, links }: Layout, early: ReadonlySet<string>) => {
  const places = new Map(placed.map((place) => [place.item, place]))
  const lines = links.map((link) => {
    const [from, to] = [places.get(link.from)!, places.get(link.to)!]
    return { link, from, to, box: around(from, to) }
  })
  const drawn = remembering((place: Placed) => nodeOf(place, true))
  const anchor = remembering((place: Placed) => nodeOf(place, false))
  const edge = remembering((link: Link) => edgeOf(link, early.has(link.to.id)))

  /** `kept` is drawn wherever it is, so that it does not lose the keyboard's focus. */
  return (area: Box | undefined, kept?: Placed) => {
    if (!area) return { nodes: placed.map(drawn), edges: links.map(edge) }
    const inside = new Set(placed.filter((place) => place === kept || overlap(place, area)))
    const near = lines.filter(({ box }) => overlap(box, area))
    const starting = near.filter(({ from }) => inside.has(from))
    const shown = [...starting, ...near.filter(({ from }) => !inside.has(from))].slice(0, maxLines)
    const farEnds = new Set(shown.flatMap(({ from, to }) => [from, to]).filter((place) => !inside.has(place)))
    return {
      nodes: [...Array.from(inside, drawn), ...Array.from(farEnds, anchor)],
      edges: shown.map(({ link }) => edge(link))
    }
  }
}
