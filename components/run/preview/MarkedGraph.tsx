import { type KeyboardEvent, useMemo, useState } from "react"
import type { Run, RunGraph } from "../../../lib/api/client.ts"
import { PlanGraph } from "../../graph/PlanGraph.tsx"
import type { Look } from "../../ui/Badge.tsx"
import { useNames } from "../useNames.ts"

const noNotes = new Map<string, string>()

/** Enter in the graph's search box must not give the command. */
const keepEnter = (event: KeyboardEvent) =>
  event.key === "Enter" && event.target instanceof HTMLInputElement && event.preventDefault()

/** A plan in a command's dialog, with what the command would do to each step. */
export function MarkedGraph({ run, graph, marks }: { run: Run; graph: RunGraph; marks: ReadonlyMap<string, Look> }) {
  const { round, nodes, edges } = graph
  const [selected, select] = useState<string | null>(null)
  const begun = useMemo(() => nodes.filter(({ state }) => state === "built"), [nodes])
  const names = useNames(run.id, round, begun, run.waits)
  return (
    <section
      aria-label="What would happen to each step"
      className="overflow-clip rounded-lg border [&>:last-child]:max-h-[max(20rem,calc(100dvh-34rem))]"
      onKeyDownCapture={keepEnter}
    >
      <PlanGraph {...{ nodes, edges, marks, names, selected }} notes={noNotes} onSelect={select} />
    </section>
  )
}
