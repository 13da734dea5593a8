import { useMemo, useState } from "react"
import type { GraphNode, PlanPreview } from "../../lib/api/client.ts"
import { stepKindOf } from "../../lib/plan/stepKind.ts"
import { inUndos } from "../../lib/plan/undoIds.ts"
import { isIrreversible, tierMeanings } from "../graph/nodeLook.ts"
import { PlanGraph } from "../graph/PlanGraph.tsx"
import { count, figure } from "../text/words.ts"

const summaryOf = (nodes: ReadonlyArray<GraphNode>) => {
  const inUndo = inUndos(nodes)
  const steps = nodes.filter(({ id, kind, mode }) => (kind === "ActionCall" || mode === "child") && !inUndo.has(id))
  const undos = nodes.filter(({ kind }) => kind === "Undo").length
  const questions = steps.filter(({ action }) => stepKindOf(action) === "question").length
  const irreversible = steps.filter(isIrreversible).length
  return [
    count(steps.length, "step"),
    nodes.some(({ kind }) => kind === "ForEach") && "those in a loop run once for each item",
    questions > 0 && `${count(questions, "question")} for a person`,
    irreversible > 0 && `${figure(irreversible)} that cannot be undone`,
    undos > 0 && count(undos, "undo"),
    nodes.some(({ mode }) => mode === "handoff") && "later rounds are planned when they begin"
  ]
    .filter(Boolean)
    .join(" · ")
}

export function PlannedGraph({ plan: { nodes, edges, problems } }: { plan: PlanPreview }) {
  const [selected, setSelected] = useState<string | null>(null)
  const notes = useMemo(() => {
    const troubled = new Set(problems.map(({ node }) => node))
    const inUndo = inUndos(nodes)
    const noteOf = (id: string) => (troubled.has(id) ? "Has a problem" : inUndo.has(id) ? "If needed" : "Planned")
    return new Map(nodes.map(({ id }) => [id, noteOf(id)]))
  }, [nodes, problems])
  const node = nodes.find(({ id }) => id === selected)
  return (
    <>
      <PlanGraph nodes={nodes} edges={edges} notes={notes} selected={selected} onSelect={setSelected} />
      <div className="space-y-1 border-t px-4 py-2.5 wrap-anywhere">
        {node && (
          <p>
            <code className="text-xs">{node.action ?? node.id}</code>
            {node.tier && stepKindOf(node.action) === "user" && ` · ${tierMeanings[node.tier]}`}
          </p>
        )}
        <p className="text-muted">{summaryOf(nodes)}</p>
      </div>
    </>
  )
}
