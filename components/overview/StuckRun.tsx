import Link from "next/link"
import type { Attention, RunSummary } from "../../lib/api/client.ts"
import { useMay } from "../data/useMay.ts"
import { RunSentence } from "../runs/RunSentence.tsx"
import { runRemark } from "../runs/status.ts"
import { ago } from "../text/time.ts"
import { ButtonLink } from "../ui/Button.tsx"
import { useNow } from "../ui/useNow.ts"
import { urls } from "../urls.ts"

export function StuckRun({ run, kind }: { run: RunSummary; kind: Attention["kind"] }) {
  const now = useNow()
  const { operate } = useMay()
  // A run may be quarantined as well, but here it is listed for its wait.
  const wait = kind === "quarantined" || kind === "unknown" ? undefined : run.wait
  const told: RunSummary = wait ? { ...run, status: "suspended" } : run
  const remark = kind === "overdue" && wait?.openedAt ? `Asked ${ago(wait.openedAt, now)}` : runRemark(told)
  return (
    <li className="flex items-center gap-2 pr-2">
      <Link
        href={urls.run(run.id)}
        prefetch={false}
        data-row
        className="grid min-w-0 flex-1 grid-cols-1 items-baseline gap-x-4 rounded-md px-2 py-1.5 -outline-offset-2 hover:bg-canvas xl:grid-cols-[13rem_minmax(0,1fr)]"
      >
        <span className="truncate text-muted" title={run.id}>
          <span className="mr-1 font-medium text-ink">{run.flow}</span>{" "}
          <span className="font-mono text-xs">{run.key ?? run.id}</span>
        </span>
        <span className="line-clamp-3 wrap-anywhere text-muted sm:line-clamp-2">
          <span className="text-ink">
            <RunSentence run={told} />
          </span>
          {remark && ` · ${remark}`}
        </span>
      </Link>
      {operate && wait?.taskId && (
        <ButtonLink size="sm" href={urls.task(wait.taskId)} prefetch={false}>
          {wait.assignees?.length ? "Open" : "Answer"}
          <span className="sr-only"> the question of {run.id}</span>
        </ButtonLink>
      )}
    </li>
  )
}
