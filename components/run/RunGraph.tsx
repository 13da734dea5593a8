import { useQuery } from "@tanstack/react-query"
import { ChevronLeft, ChevronRight, Workflow } from "lucide-react"
import { useMemo } from "react"
import type { Run, RunWait } from "../../lib/api/client.ts"
import { Loaded } from "../data/Loaded.tsx"
import { queries } from "../data/queries.ts"
import { PlanGraph } from "../graph/PlanGraph.tsx"
import { hasEnded } from "../runs/status.ts"
import { Button } from "../ui/Button.tsx"
import { EmptyState } from "../ui/EmptyState.tsx"
import { useRunFocus } from "./useRunFocus.ts"

const noteOf = ({ reason, signal, taskId, attempt }: RunWait) => {
  if (taskId) return "Waiting for an answer"
  if (reason === "retry") return `Attempt ${attempt ?? 1} failed`
  return signal && `Waiting for “${signal}”`
}

function Rounds({ run }: { run: Run }) {
  const { round, showRound } = useRunFocus(run)
  const look = { variant: "ghost", size: "icon" } as const
  return (
    <div className="flex items-center gap-1 tabular-nums">
      <Button
        {...look}
        icon={ChevronLeft}
        aria-label="Previous round"
        disabled={round === 0}
        onClick={() => showRound(round - 1)}
      />
      Round {round + 1} of {run.rounds}
      <Button
        {...look}
        icon={ChevronRight}
        aria-label="Next round"
        disabled={round === run.rounds - 1}
        onClick={() => showRound(round + 1)}
      />
    </div>
  )
}

export function RunGraph({ run }: { run: Run }) {
  const { node, round, showNode } = useRunFocus(run)
  const graph = useQuery(queries.graph(run.id, round))
  const { waits, rounds } = run
  const notes = useMemo(() => {
    const current = round === rounds - 1 ? waits : []
    return new Map(current.flatMap((wait) => (wait.node && noteOf(wait) ? [[wait.node, noteOf(wait)!]] : [])))
  }, [waits, round, rounds])
  return (
    <section aria-label="Steps" className="overflow-hidden rounded-lg border bg-surface">
      <div className="flex min-h-10 items-center justify-between gap-2 border-b pr-1.5 pl-4">
        <h2 className="truncate font-semibold">
          Steps{graph.data && graph.data.flow !== run.flow && ` of ${graph.data.flow}`}
        </h2>
        {rounds > 1 ? <Rounds run={run} /> : <p className="pr-2.5 text-xs text-muted">Select a step for its details</p>}
      </div>
      <Loaded query={graph} what="the steps">
        {({ nodes, edges, damage }) =>
          nodes.length > 0 ? (
            <PlanGraph key={round} nodes={nodes} edges={edges} notes={notes} selected={node} onSelect={showNode} />
          ) : (
            <EmptyState icon={Workflow} title="No steps to show">
              {damage ??
                (hasEnded(run) ? "The run ended before its plan was recorded." : "They appear once the run begins.")}
            </EmptyState>
          )
        }
      </Loaded>
    </section>
  )
}
