import { type ViewportStore, useViewportStore } from "@xyflow/react"
import { useMemo } from "react"
import type { Box } from "./layout.ts"
import { seenThrough } from "./viewport.ts"

const tile = 160

/** Below this zoom no card can be read. */
const farZoom = 0.4

const tilesOf = ({ transform: [x, y, zoom], width, height }: ViewportStore) => {
  if (zoom < farZoom) return "far"
  const seen = seenThrough({ x, y, zoom }, { width, height })
  return [seen.x, seen.y, seen.width, seen.height].map((length) => Math.floor(length / tile)).join()
}

/** What is in view and a border around it. It changes only when the view has moved by a whole tile. */
export const useArea = (wanted: boolean): Box | "far" | undefined => {
  const tiles = useViewportStore((state) => (wanted ? tilesOf(state) : undefined))
  return useMemo(() => {
    if (tiles === undefined || tiles === "far") return tiles
    const [x = 0, y = 0, width = 0, height = 0] = tiles.split(",").map((count) => Number(count) * tile)
    return { x: x - tile, y: y - tile, width: width + 4 * tile, height: height + 4 * tile }
  }, [tiles])
}
