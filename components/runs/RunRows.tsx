import { clsx } from "clsx"
import Link from "next/link"
import type { ComponentProps } from "react"
import type { RunSummary } from "../../lib/api/client.ts"
import { Badge } from "../ui/Badge.tsx"
import { Ago } from "../ui/Time.tsx"
import { urls } from "../urls.ts"
import type { Selection } from "./bulk/useSelection.ts"
import { RunSentence } from "./RunSentence.tsx"
import { hasEnded, runLooks, runRemark } from "./status.ts"

const columns = clsx(
  "grid min-w-0 flex-1 grid-cols-[minmax(0,1fr)_auto] items-center gap-x-4 gap-y-0.5 pr-4 first:pl-4",
  "lg:grid-cols-[7rem_minmax(0,2fr)_minmax(0,3fr)_minmax(0,6fr)_5rem]"
)

function Tick({ label, ...input }: ComponentProps<"input"> & { label: string }) {
  return (
    <label className="flex cursor-pointer pt-3.5 pr-3 pl-4 lg:items-center lg:pt-0">
      <input type="checkbox" aria-label={label} className="size-3.5 cursor-pointer" {...input} />
    </label>
  )
}

interface Shared {
  /** Absent for a person who cannot steer runs. */
  selection: Selection | undefined
  time: "createdAt" | "updatedAt"
}

function RunRow({ run, selection, time }: Shared & { run: RunSummary }) {
  const remark = runRemark(run)
  return (
    <li className="flex hover:bg-canvas has-checked:bg-active-soft">
      {selection && (
        <Tick
          label={`Select ${run.id}`}
          checked={selection.has(run.id)}
          onChange={({ nativeEvent }) => selection.toggle(run.id, (nativeEvent as MouseEvent).shiftKey)}
        />
      )}
      <Link
        href={urls.run(run.id)}
        prefetch={false}
        data-row
        className={clsx(columns, "scroll-mb-20 py-2.5 pl-1 -outline-offset-2")}
      >
        <span className="flex max-lg:order-2 max-lg:justify-end">
          <Badge {...runLooks[run.status]} />
        </span>
        <span className="truncate font-medium max-lg:order-1">{run.flow}</span>
        <span className="truncate font-mono text-xs text-muted max-lg:order-4" title={run.id}>
          {run.key ?? run.id}
        </span>
        <span className={clsx("wrap-anywhere max-lg:order-3 max-lg:col-span-2", hasEnded(run) && "text-muted")}>
          <RunSentence run={run} />
          {remark && (
            <span title={remark} className="block truncate text-xs text-muted">
              {remark}
            </span>
          )}
        </span>
        <span className="text-right whitespace-nowrap text-muted tabular-nums max-lg:order-5 max-lg:text-xs">
          <Ago at={run[time]} />
        </span>
      </Link>
    </li>
  )
}

export function RunRows({ runs, selection, time }: Shared & { runs: ReadonlyArray<RunSummary> }) {
  return (
    <>
      <div className={clsx("flex border-b text-xs font-medium text-muted", !selection && "max-lg:hidden")}>
        {selection && (
          <Tick
            label="Select this page"
            checked={selection.isWholePage}
            ref={(input) => {
              if (input) input.indeterminate = selection.isPartOfPage
            }}
            onChange={selection.togglePage}
          />
        )}
        <div aria-hidden="true" className={clsx(columns, "py-2 pl-1 max-lg:hidden")}>
          <span>Status</span>
          <span>Flow</span>
          <span>Run</span>
          <span>Where it stands</span>
          <span className="text-right">{time === "createdAt" ? "Started" : "Changed"}</span>
        </div>
        <span aria-hidden="true" className="pt-3.25 pb-2.5 pl-1 lg:hidden">
          Select this page
        </span>
      </div>
      <ul aria-label="Runs" className="divide-y">
        {runs.map((run) => (
          <RunRow key={run.id} run={run} selection={selection} time={time} />
        ))}
      </ul>
    </>
  )
}
