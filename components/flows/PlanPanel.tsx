import { useQuery } from "@tanstack/react-query"
import { LoaderCircle, Workflow } from "lucide-react"
import type { Json } from "../../lib/api/client.ts"
import { Loaded } from "../data/Loaded.tsx"
import { queries } from "../data/queries.ts"
import { EmptyState } from "../ui/EmptyState.tsx"
import { useSettled } from "../ui/useSettled.ts"
import { PlannedGraph } from "./PlannedGraph.tsx"
import { PlanProblems } from "./PlanProblems.tsx"

interface Props {
  flow: string
  /** Absent while the form is incomplete. */
  payload: Json | undefined
  secretsFrom: string | undefined
}

/** The plan for the payload in the form, drawn again whenever typing pauses. */
export function PlanPanel({ flow, payload, secretsFrom }: Props) {
  const typed = JSON.stringify(payload) as string | undefined
  const settled = useSettled(typed)
  const request = { payload: JSON.parse(settled ?? "null") as Json, secretsFrom }
  const plan = useQuery({ ...queries.plan(flow, request), enabled: settled !== undefined })
  const isBehind = typed !== settled || (settled !== undefined && plan.isPlaceholderData)
  return (
    <section aria-label="Plan" aria-busy={isBehind} className="min-w-0 overflow-hidden rounded-lg border bg-surface">
      <div className="flex min-h-10 flex-wrap items-center gap-x-3 border-b px-4">
        <h2 className="font-semibold">The plan for this payload</h2>
        <p className="ml-auto flex items-center gap-1.5 text-xs text-muted">
          {isBehind && <LoaderCircle className="size-3.5 motion-safe:animate-spin" />}
          {isBehind ? "Drawing" : "Nothing has run"}
        </p>
      </div>
      {settled === undefined ? (
        <EmptyState icon={Workflow} title="Complete the payload">
          Its plan is drawn here as you type, with every step, decision and question.
        </EmptyState>
      ) : (
        <Loaded query={plan} what="the plan">
          {(preview) => (
            <>
              <PlanProblems problems={preview.problems} />
              {/* Another shape gets a fresh view. While only values change, the view stays. */}
              {preview.nodes.length > 0 && (
                <PlannedGraph key={preview.nodes.map(({ id }) => id).join()} plan={preview} />
              )}
            </>
          )}
        </Loaded>
      )}
    </section>
  )
}
