import { clsx } from "clsx"
import Link from "next/link"
import type { RunSummary } from "../../lib/api/client.ts"
import { Badge } from "../ui/Badge.tsx"
import { Ago } from "../ui/Time.tsx"
import { urls } from "../urls.ts"
import { RunSentence } from "./RunSentence.tsx"
import { hasEnded, runLooks } from "./status.ts"

const columns = clsx(
  "grid grid-cols-[minmax(0,1fr)_auto] items-center gap-x-4 gap-y-0.5 px-4",
  "lg:grid-cols-[7rem_minmax(0,2fr)_minmax(0,3fr)_minmax(0,4fr)_6rem]"
)

function RunRow({ run }: { run: RunSummary }) {
  return (
    <li>
      <Link
        href={urls.run(run.id)}
        prefetch={false}
        data-row
        className={clsx(columns, "py-2.5 -outline-offset-2 hover:bg-canvas")}
      >
        <span className="flex max-lg:order-2 max-lg:justify-end">
          <Badge {...runLooks[run.status]} />
        </span>
        <span className="truncate font-medium max-lg:order-1">{run.flow}</span>
        <span className="truncate font-mono text-xs text-muted max-lg:order-4" title={run.id}>
          {run.key ?? run.id}
        </span>
        <span className={clsx("max-lg:order-3 max-lg:col-span-2 lg:truncate", hasEnded(run) && "text-muted")}>
          <RunSentence run={run} />
        </span>
        <span className="text-right text-muted tabular-nums max-lg:order-5 max-lg:text-xs">
          <Ago at={run.createdAt} />
        </span>
      </Link>
    </li>
  )
}

export function RunRows({ runs }: { runs: ReadonlyArray<RunSummary> }) {
  return (
    <>
      <div aria-hidden="true" className={clsx(columns, "border-b py-2 text-xs font-medium text-muted max-lg:hidden")}>
        <span>Status</span>
        <span>Flow</span>
        <span>Run</span>
        <span>Where it stands</span>
        <span className="text-right">Started</span>
      </div>
      <ul aria-label="Runs" className="divide-y">
        {runs.map((run) => (
          <RunRow key={run.id} run={run} />
        ))}
      </ul>
    </>
  )
}
