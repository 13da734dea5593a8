import { Background, ReactFlow, useReactFlow, ViewportPortal } from "@xyflow/react"
import { type KeyboardEvent, useMemo, useRef } from "react"
import { elementsOf } from "./elements.ts"
import { GraphControls } from "./GraphControls.tsx"
import type { Layout } from "./layout.ts"
import { Minimap } from "./Minimap.tsx"
import { PlanItem } from "./PlanItem.tsx"
import { PlanLink } from "./PlanLink.tsx"
import { EdgeLegend, RecordedEdge } from "./RecordedEdge.tsx"
import { Sketch } from "./Sketch.tsx"
import { useAim } from "./useAim.ts"
import { useArea } from "./useArea.ts"
import { useKeptCentre } from "./useKeptCentre.ts"
import type { Aim } from "./useUnfolding.ts"
import { cardOf, margin } from "./viewport.ts"

const nodeTypes = { item: PlanItem }
const edgeTypes = { link: PlanLink, recorded: RecordedEdge }
const nothing = { nodes: [], edges: [] }
const renderAllUpTo = 80
const arrows: Partial<Record<string, readonly [x: number, y: number]>> = {
  ArrowLeft: [80, 0],
  ArrowRight: [-80, 0],
  ArrowUp: [0, 80],
  ArrowDown: [0, -80]
}

interface Props {
  layout: Layout
  early: ReadonlySet<string>
  aim: Aim
  legend: boolean
}

/** A layout that can be panned and zoomed. Of a large one, only what is near the view is rendered. */
export function Canvas({ layout, early, aim, legend }: Props) {
  const view = useReactFlow()
  const box = useRef<HTMLDivElement>(null)
  const opening = useAim(aim, layout, box)
  useKeptCentre(box)
  const area = useArea(layout.placed.length > renderAllUpTo)
  const within = useMemo(() => elementsOf(layout, early), [layout, early])
  const aimed = useMemo(() => cardOf(layout, aim.node), [layout, aim])
  const { nodes, edges } = useMemo(() => (area === "far" ? nothing : within(area, aimed)), [within, area, aimed])

  const onKeyDown = (event: KeyboardEvent) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return
    const [step, { x, y, zoom }] = [arrows[event.key], view.getViewport()]
    if (step) void view.setViewport({ x: x + step[0], y: y + step[1], zoom })
    else if (event.key === "+" || event.key === "=") void view.zoomIn()
    else if (event.key === "-") void view.zoomOut()
    else return
    event.preventDefault()
  }

  return (
    <div
      ref={box}
      className="max-h-[58dvh] min-h-80 lg:max-h-[max(30rem,calc(100dvh-19rem))]"
      style={{ height: layout.height + 2 * margin }}
    >
      {opening && (
        <ReactFlow
          aria-label="Graph of the plan. Arrow keys pan it, and plus and minus zoom."
          tabIndex={0}
          className="-outline-offset-2"
          onKeyDown={onKeyDown}
          nodes={nodes}
          edges={edges}
          nodeTypes={nodeTypes}
          edgeTypes={edgeTypes}
          defaultViewport={opening}
          minZoom={Math.min(0.2, 280 / Math.max(layout.width, layout.height))}
          maxZoom={1.5}
          zIndexMode="manual"
          nodesDraggable={false}
          nodesConnectable={false}
          nodesFocusable={false}
          edgesFocusable={false}
          elementsSelectable={false}
          disableKeyboardA11y
          deleteKeyCode={null}
          panActivationKeyCode={null}
          zoomOnScroll={false}
          zoomOnDoubleClick={false}
          preventScrolling={false}
        >
          {area === "far" ? (
            <ViewportPortal>
              <Sketch layout={layout} className="absolute max-w-none overflow-visible" />
            </ViewportPortal>
          ) : (
            <Background gap={18} />
          )}
          <GraphControls layout={layout} />
          <Minimap layout={layout} />
          {legend && <EdgeLegend />}
        </ReactFlow>
      )}
    </div>
  )
}
