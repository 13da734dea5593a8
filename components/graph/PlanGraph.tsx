import { Background, ReactFlow, type Viewport } from "@xyflow/react"
import { useLayoutEffect, useMemo, useRef, useState } from "react"
import type { GraphEdge, GraphNode } from "../../lib/api/client.ts"
import { earlyStarters } from "./earlyStarters.ts"
import { edgesOf, nodesOf } from "./elements.ts"
import { GraphActions } from "./GraphActions.ts"
import { GraphControls } from "./GraphControls.tsx"
import { layOut } from "./layout.ts"
import { PlanItem } from "./PlanItem.tsx"
import { PlanLink } from "./PlanLink.tsx"
import { focusOf, margin, openingViewport } from "./viewport.ts"

const nodeTypes = { item: PlanItem }
const edgeTypes = { link: PlanLink }
const renderAllUpTo = 200

interface Props {
  nodes: ReadonlyArray<GraphNode>
  edges: ReadonlyArray<GraphEdge>
  /** Words to show in place of a node's state, by node id. */
  notes: ReadonlyMap<string, string>
  selected: string | null
  onSelect: (nodeId: string) => void
}

/** Draws a plan. The view is set when it opens and when a group is unfolded, and never by an update. */
export function PlanGraph({ nodes: plan, edges: dependencies, notes, selected, onSelect }: Props) {
  const [opened, setOpened] = useState<ReadonlySet<string>>(new Set())
  const [opening, setOpening] = useState<Viewport>()
  const box = useRef<HTMLDivElement>(null)
  const layout = useMemo(() => layOut(plan, opened), [plan, opened])
  const nodes = useMemo(() => nodesOf(layout, notes), [layout, notes])
  const edges = useMemo(() => edgesOf(layout, earlyStarters(layout, plan, dependencies)), [layout, plan, dependencies])
  const actions = useMemo(() => {
    const open = (id: string) => {
      setOpened((before) => new Set(before).add(id))
      setOpening(undefined)
    }
    return { selected, select: onSelect, open }
  }, [selected, onSelect])

  useLayoutEffect(() => {
    if (!opening) setOpening(openingViewport(layout, focusOf(layout, selected), box.current!.getBoundingClientRect()))
  }, [opening, layout, selected])

  return (
    <div
      ref={box}
      className="max-h-[58dvh] min-h-72 lg:max-h-[max(32rem,calc(100dvh-15rem))]"
      style={{ height: layout.height + 2 * margin }}
    >
      {opening && (
        <GraphActions value={actions}>
          <ReactFlow
            aria-label="Graph of the plan"
            nodes={nodes}
            edges={edges}
            nodeTypes={nodeTypes}
            edgeTypes={edgeTypes}
            defaultViewport={opening}
            minZoom={0.1}
            maxZoom={1.5}
            zIndexMode="manual"
            onlyRenderVisibleElements={nodes.length > renderAllUpTo}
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
            <Background gap={18} />
            <GraphControls layout={layout} focus={focusOf(layout, null)} />
          </ReactFlow>
        </GraphActions>
      )}
    </div>
  )
}
