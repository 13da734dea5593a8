/** Lays out every recorded node and edge, each node in a layer below all that it depends on. */
import type { GraphEdge, GraphNode } from "../../lib/api/client.ts"
import { card, type Item } from "./blocks.ts"
import type { Layout, Placed } from "./layout.ts"
import { withSkips } from "./tree.ts"

const pitch = { x: card.width + 36, y: card.height + 44 }
const leastColumns = 6

const layersOf = (nodes: ReadonlyArray<GraphNode>, edges: ReadonlyArray<GraphEdge>) => {
  const sources = new Map(nodes.map(({ id }) => [id, new Array<string>()]))
  for (const { from, to } of edges) sources.get(to)!.push(from)
  const depths = new Map<string, number>()
  for (const { id } of nodes) {
    depths.set(
      id,
      sources.get(id)!.reduce((deepest, from) => Math.max(deepest, (depths.get(from) ?? -1) + 1), 0)
    )
  }
  // Each node then sinks to just above the first that needs it. Otherwise a late step with no inputs sits at the top.
  const floors = new Map<string, number>()
  for (const { id } of nodes.toReversed()) {
    const depth = floors.get(id) ?? depths.get(id)!
    depths.set(id, depth)
    for (const from of sources.get(id)!) floors.set(from, Math.min(floors.get(from) ?? depth, depth - 1))
  }
  const layers: Array<Array<GraphNode>> = []
  for (const node of nodes) (layers[depths.get(node.id)!] ??= []).push(node)
  return layers
}

/** A layer that would be too wide wraps into several rows. */
export const layOutEverything = (nodes: ReadonlyArray<GraphNode>, edges: ReadonlyArray<GraphEdge>): Layout => {
  const layers = layersOf(withSkips(nodes), edges)
  const widest = layers.reduce((most, layer) => Math.max(most, layer.length), 0)
  const columns = Math.min(widest, Math.max(leastColumns, Math.round(Math.sqrt((widest * pitch.y) / pitch.x))))
  const rows = layers.flatMap((layer) =>
    Array.from({ length: Math.ceil(layer.length / columns) }, (_, row) =>
      layer.slice(row * columns, (row + 1) * columns)
    )
  )
  const placed = rows.flatMap((row, y) =>
    row.map((node, x): Placed => {
      const item: Item = { type: "step", id: `step:${node.id}`, state: node.state, node }
      return {
        item,
        ...card,
        x: (x + (columns - row.length) / 2) * pitch.x,
        y: y * pitch.y,
        caption: node.name ?? node.role
      }
    })
  )
  const items = new Map(placed.map(({ item }) => [item.id, item]))
  return {
    width: (columns - 1) * pitch.x + card.width,
    height: (rows.length - 1) * pitch.y + card.height,
    placed,
    links: edges.map(({ from, to, reason }) => ({
      from: items.get(`step:${from}`)!,
      to: items.get(`step:${to}`)!,
      bend: "source",
      reason
    }))
  }
}
