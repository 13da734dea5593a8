/** Turns a layout into React Flow's nodes and edges. Sizes and handles are given, so nothing waits to be measured. */
import { Position } from "@xyflow/react"
import type { Layout } from "./layout.ts"
import type { ItemNode } from "./PlanItem.tsx"
import { type LinkEdge, wasTaken } from "./PlanLink.tsx"

export const nodesOf = (layout: Layout, notes: ReadonlyMap<string, string>): Array<ItemNode> =>
  layout.placed.map(({ item, x, y, width, height }) => ({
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
    data: { item, note: item.type === "step" ? notes.get(item.node.id) : undefined }
  }))

export const edgesOf = (layout: Layout, early: ReadonlySet<string>): Array<LinkEdge> =>
  layout.links.map((link) => ({
    id: JSON.stringify([link.from.id, link.to.id]),
    type: "link",
    source: link.from.id,
    target: link.to.id,
    // Arms share their first and last stretch, where the one that was taken must show.
    zIndex: wasTaken(link) ? 1 : 0,
    domAttributes: { "aria-hidden": true },
    data: { link, early: early.has(link.to.id) }
  }))
