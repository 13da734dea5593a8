import { useQuery } from "@tanstack/react-query"
import { Workflow } from "lucide-react"
import { useMemo } from "react"
import type { Run, RunGraph as Graph, RunWait } from "../../lib/api/client.ts"
import { Loaded } from "../data/Loaded.tsx"
import { PlanGraph } from "../graph/PlanGraph.tsx"
import { hasEnded } from "../runs/status.ts"
import { EmptyState } from "../ui/EmptyState.tsx"
import { runQueries } from "./queries.ts"
import { useNames } from "./useNames.ts"
import { activeRound, useRunFocus } from "./useRunFocus.ts"

const noteOf = ({ reason, taskId, attempt }: RunWait) => {
  if (taskId) return "Waiting for an answer"
  if (reason === "retry") return `Attempt ${attempt ?? 1} failed`
  return reason === "queue" ? "Waiting for a worker" : undefined
}

function RoundGraph({ run, graph: { round, flow, nodes, edges } }: { run: Run; graph: Graph }) {
  const { node, showNode } = useRunFocus(run)
  const isLatest = round === activeRound(run)
  const waits = useMemo(() => (isLatest ? run.waits : []), [isLatest, run.waits])
  const notes = useMemo(
    () => new Map(waits.flatMap((wait) => (wait.node && noteOf(wait) ? [[wait.node, noteOf(wait)!]] : []))),
    [waits]
  )
  const names = useNames(run.id, round, nodes, waits)
  const failure = run.failure?.round === round ? run.failure.node : undefined
  return (
    <>
      {flow !== run.flow && <p className="truncate border-b px-4 py-2 text-muted">This round runs the flow {flow}.</p>}
      <PlanGraph {...{ nodes, edges, notes, names, failure }} selected={node} onSelect={showNode} />
    </>
  )
}

/** Each item has addresses of its own, so the drawing begins anew with it. */
const shownItems = ({ nodes }: Graph) => nodes.flatMap(({ shownItem }) => shownItem ?? []).join()

export function RunGraph({ run }: { run: Run }) {
  const { round, item } = useRunFocus(run)
  return (
    <section aria-label="Steps">
      <Loaded query={useQuery(runQueries.graph(run.id, round, item))} what="the steps">
        {(graph) =>
          graph.nodes.length > 0 ? (
            <RoundGraph key={`${round} ${shownItems(graph)}`} run={run} graph={graph} />
          ) : (
            <EmptyState icon={Workflow} title="No steps to show">
              {graph.damage ??
                (hasEnded(run) ? "The run ended before its plan was recorded." : "They appear once the run begins.")}
            </EmptyState>
          )
        }
      </Loaded>
    </section>
  )
}
