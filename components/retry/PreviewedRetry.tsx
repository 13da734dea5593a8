import { Ban, History, Play, RotateCcw } from "lucide-react"
import { useMemo } from "react"
import type { RetryPreview, RetryStep, Run } from "../../lib/api/client.ts"
import { nodeLooks } from "../graph/nodeLook.ts"
import { MarkedGraph } from "../run/preview/MarkedGraph.tsx"
import { withGroups } from "../run/preview/marks.ts"
import type { Look } from "../ui/Badge.tsx"
import { Notice } from "../ui/Notice.tsx"
import { goesOn, remarksOf, summaryOf } from "./words.ts"

/** Most pressing first. */
const looks = {
  repeat: { label: "Runs again", icon: RotateCcw, tone: "active" },
  goOn: { label: "Goes on", icon: Play, tone: "active" },
  new: { label: "Not begun", icon: Play, tone: "neutral" },
  keep: { label: "Kept", icon: History, tone: "good" }
} satisfies Record<RetryStep["effect"] | "goOn", Look>

const marksOf = ({ steps, graph }: RetryPreview) => {
  const own = new Map<string, Look>(steps.map((step) => [step.id, looks[goesOn(step) ? "goOn" : step.effect]]))
  const marks = withGroups(own, graph, Object.values(looks))
  // A step of a loop has no fate of its own, and would otherwise read as one that no item has reached.
  const loops = graph.nodes.filter(({ id, kind }) => kind === "ForEach" && marks.has(id))
  for (const { id, action } of graph.nodes) {
    if (action !== undefined && loops.some((loop) => `${id}.`.startsWith(`${loop.id}.each.`)))
      marks.set(id, nodeLooks.per_item)
  }
  return marks
}

export function PreviewedRetry({ run, preview }: { run: Run; preview: RetryPreview }) {
  const { graph, obstacle } = preview
  const marks = useMemo(() => marksOf(preview), [preview])
  if (obstacle) {
    return (
      <Notice tone="bad" icon={Ban} title="The run cannot be retried from here">
        <p>{obstacle.message}</p>
      </Notice>
    )
  }
  return (
    <>
      <output aria-label="What would happen" className="block wrap-anywhere">
        {[summaryOf(preview), ...remarksOf(preview)].join(" ")}
      </output>
      <MarkedGraph run={run} graph={graph} marks={marks} />
    </>
  )
}
