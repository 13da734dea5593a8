import { Panel, useReactFlow, useViewportStore, useViewport } from "@xyflow/react"
import { clsx } from "clsx"
import { type PointerEvent, useDeferredValue } from "react"
import type { Layout } from "./layout.ts"
import { Sketch } from "./Sketch.tsx"
import { contains, seenThrough } from "./viewport.ts"

const longest = 120
const shortest = 44

/** The whole plan with the view marked on it, shown while some of the plan is out of sight. */
export function Minimap({ layout }: { layout: Layout }) {
  const view = useReactFlow()
  const size = { width: useViewportStore(({ width }) => width), height: useViewportStore(({ height }) => height) }
  const seen = seenThrough(useViewport(), size)
  const sketched = useDeferredValue<Layout | null>(layout, null)
  const scale = longest / Math.max(layout.width, layout.height)
  const [width, height] = [Math.max(shortest, layout.width * scale), Math.max(shortest, layout.height * scale)]
  const [across, down] = [width / layout.width, height / layout.height]

  const moveTo = ({ currentTarget, clientX, clientY }: PointerEvent) => {
    const { left, top } = currentTarget.getBoundingClientRect()
    const [x, y] = [Math.min(width, Math.max(0, clientX - left)), Math.min(height, Math.max(0, clientY - top))]
    void view.setCenter(x / across, y / down, { zoom: view.getZoom() })
  }

  return (
    <Panel
      position="bottom-right"
      className={clsx(
        "mr-2! mb-6! origin-bottom-right overflow-hidden rounded-md border bg-surface p-2 shadow-xs max-sm:scale-65",
        contains(seen, { x: 0, y: 0, width: layout.width, height: layout.height }) && "invisible"
      )}
    >
      <figure
        aria-label="Minimap"
        className="relative cursor-crosshair touch-none"
        style={{ width, height }}
        onPointerDown={(event) => {
          event.currentTarget.setPointerCapture(event.pointerId)
          moveTo(event)
        }}
        onPointerMove={(event) => event.currentTarget.hasPointerCapture(event.pointerId) && moveTo(event)}
      >
        {sketched && <Sketch layout={sketched} className="size-full overflow-visible will-change-transform" />}
        <div
          className="absolute top-0 left-0 min-h-1 min-w-1 rounded-xs border border-accent bg-accent/10 will-change-transform"
          style={{
            width: seen.width * across,
            height: seen.height * down,
            transform: `translate(${seen.x * across}px, ${seen.y * down}px)`
          }}
        />
      </figure>
    </Panel>
  )
}
