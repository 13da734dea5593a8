import { Ban, History, Play, RotateCcw } from "lucide-react"
import { useMemo } from "react"
import type { RetryPreview, RetryStep, Run } from "../../lib/api/client.ts"
import { MarkedGraph } from "../run/preview/MarkedGraph.tsx"
import { withGroups } from "../run/preview/marks.ts"
import type { Look } from "../ui/Badge.tsx"
import { Notice } from "../ui/Notice.tsx"
import { remarksOf, summaryOf } from "./words.ts"

/** Most pressing first. */
const looks = {
  repeat: { label: "Runs again", icon: RotateCcw, tone: "active" },
  new: { label: "Not begun", icon: Play, tone: "neutral" },
  keep: { label: "Kept", icon: History, tone: "good" }
} satisfies Record<RetryStep["effect"], Look>

export function PreviewedRetry({ run, preview }: { run: Run; preview: RetryPreview }) {
  const { graph, steps, obstacle } = preview
  const marks = useMemo(
    () => withGroups(new Map(steps.map(({ id, effect }) => [id, looks[effect]])), graph, Object.values(looks)),
    [steps, graph]
  )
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
