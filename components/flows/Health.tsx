import { clsx } from "clsx"
import Link from "next/link"
import type { FlowHealth, FlowSummary } from "../../lib/api/client.ts"
import { runLooks } from "../runs/status.ts"
import { duration } from "../text/time.ts"
import { figure } from "../text/words.ts"
import { toneText } from "../ui/tone.ts"
import { urls } from "../urls.ts"

/** Runs by the hour: failed, completed, and any more that started. The figures beside it say the same in all. */
function Hours({ series }: Pick<FlowHealth, "series">) {
  const most = Math.max(1, ...series.map(({ started, completed, failed }) => Math.max(started, completed + failed)))
  const height = (runs: number) => ({ height: `${(100 * runs) / most}%`, minHeight: runs > 0 ? 2 : 0 })
  const isEmpty = series.every(({ started, completed, failed }) => started + completed + failed === 0)
  return (
    <div aria-hidden="true" className={clsx("flex h-8 w-30 shrink-0 gap-px", isEmpty && "max-sm:hidden")}>
      {series.map(({ at, started, completed, failed }) => (
        <div key={at} className="flex flex-1 flex-col justify-end border-b">
          <div className="bg-line-strong" style={height(Math.max(0, started - completed - failed))} />
          <div className="bg-chart-bad" style={height(failed)} />
          <div className="bg-chart-good" style={height(completed)} />
        </div>
      ))}
    </div>
  )
}

const statuses = ["completed", "failed", "suspended", "quarantined"] as const

export function Health({ flow: { name, health } }: { flow: FlowSummary }) {
  const endedFrom = health.series[0]?.at
  return (
    <div className="flex items-center gap-4 text-xs">
      <Hours series={health.series} />
      <div className="min-w-0">
        <p className="flex flex-wrap gap-x-3">
          {statuses
            .filter((status) => health[status] > 0)
            .map((status) => {
              const { icon: Icon, tone, label } = runLooks[status]
              const hasEnded = status === "completed" || status === "failed"
              return (
                <Link
                  key={status}
                  href={urls.runs({ flow: name, status, endedFrom: hasEnded ? endedFrom : undefined })}
                  prefetch={false}
                  className="flex h-6 items-center gap-1 font-medium tabular-nums hover:underline"
                >
                  <Icon className={clsx("size-3.5", toneText[tone])} />
                  {figure(health[status])} {label.toLowerCase()}
                </Link>
              )
            })}
        </p>
        <p className="text-muted">
          {health.started > 0 ? figure(health.started) : "None"} started in 24 h
          {health.p50Ms !== undefined && `, median ${duration(health.p50Ms)}`}
        </p>
      </div>
    </div>
  )
}
