import { ReactFlowProvider } from "@xyflow/react"
import { CircleX } from "lucide-react"
import { useMemo } from "react"
import type { GraphEdge, GraphNode } from "../../lib/api/client.ts"
import type { Look } from "../ui/Badge.tsx"
import { Button } from "../ui/Button.tsx"
import { Switch } from "../ui/Switch.tsx"
import { Canvas } from "./Canvas.tsx"
import { decisionLabels } from "./decisions.ts"
import { earlyStarters } from "./earlyStarters.ts"
import { GraphActions } from "./GraphActions.ts"
import { GraphSearch } from "./GraphSearch.tsx"
import { layOutEverything } from "./layers.ts"
import { layOut } from "./layout.ts"
import { withUndoLooks } from "./undoLooks.ts"
import { useUnfolding } from "./useUnfolding.ts"

interface Props {
  nodes: ReadonlyArray<GraphNode>
  edges: ReadonlyArray<GraphEdge>
  /** Words to show in place of a node's state, by node id. */
  notes: ReadonlyMap<string, string>
  /** The names of questions and signals, by node id. */
  names?: ReadonlyMap<string, string>
  /** What to draw in place of a node's state, by node id. */
  marks?: ReadonlyMap<string, Look> | undefined
  /** The node that the run failed or is stuck at. */
  failure?: string | undefined
  selected: string | null
  onSelect: (nodeId: string) => void
}

/** Draws a plan. The view moves when the reader asks for something, and never for an update. */
export function PlanGraph({ nodes, edges, notes, names, marks, failure, selected, onSelect }: Props) {
  const { opened, everything, aim, toggle, reveal, showEverything } = useUnfolding(nodes, selected)
  const drawing = useMemo(() => {
    const marked = withUndoLooks(marks ? nodes.map((node) => ({ ...node, mark: marks.get(node.id) })) : nodes)
    if (everything) return { layout: layOutEverything(marked, edges), early: new Set<string>() }
    const layout = layOut(marked, opened, decisionLabels(nodes, edges, names))
    return { layout, early: earlyStarters(layout, nodes, edges) }
  }, [nodes, edges, names, marks, opened, everything])
  const actions = useMemo(
    () => ({ selected, notes, names, select: onSelect, toggle }),
    [selected, notes, names, onSelect, toggle]
  )
  const goTo = (node: string) => {
    reveal(node)
    onSelect(node)
  }

  return (
    <>
      <div className="flex flex-wrap items-center gap-x-3 gap-y-2 border-b p-2 pr-3">
        <GraphSearch plan={nodes} everything={everything} names={names} onPick={goTo} />
        {failure !== undefined && (
          <Button icon={CircleX} className="text-bad max-sm:order-last max-sm:w-full" onClick={() => goTo(failure)}>
            Go to the failure
          </Button>
        )}
        <Switch label="Every node" className="ml-auto" checked={everything} onChange={showEverything} />
      </div>
      <GraphActions value={actions}>
        <ReactFlowProvider>
          <Canvas {...drawing} aim={aim} legend={everything} />
        </ReactFlowProvider>
      </GraphActions>
    </>
  )
}
