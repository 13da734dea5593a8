import { clsx } from "clsx"
import { ArrowRight, Check, CircleCheck } from "lucide-react"
import Link from "next/link"
import type { Attention, RunSummary } from "../../lib/api/client.ts"
import { RunSentence } from "../runs/RunSentence.tsx"
import { runRemark } from "../runs/status.ts"
import { cappedCount } from "../text/words.ts"
import { Card } from "../ui/Card.tsx"
import { toneFill, toneText } from "../ui/tone.ts"
import { urls } from "../urls.ts"
import { needs } from "./needs.ts"

const mostShown = 3

function StuckRun({ run }: { run: RunSummary }) {
  const remark = runRemark(run)
  return (
    <li>
      <Link
        href={urls.run(run.id)}
        prefetch={false}
        data-row
        className="grid items-baseline gap-x-4 rounded-md px-2 py-1.5 -outline-offset-2 hover:bg-canvas xl:grid-cols-[16rem_minmax(0,1fr)]"
      >
        <span className="truncate text-muted" title={run.id}>
          <span className="mr-1 font-medium text-ink">{run.flow}</span>{" "}
          <span className="font-mono text-xs">{run.key ?? run.id}</span>
        </span>
        <span className="line-clamp-2 wrap-anywhere text-muted xl:line-clamp-1">
          <span className="text-ink">
            <RunSentence run={run} />
          </span>
          {remark && ` · ${remark}`}
        </span>
      </Link>
    </li>
  )
}

function Need({ attention }: { attention: Attention }) {
  const { label, icon: Icon, tone, advice } = needs[attention.kind]
  return (
    <section aria-label={label} className="grid gap-x-2 p-2 lg:grid-cols-[19rem_minmax(0,1fr)]">
      <Link
        href={urls.runs(attention.filter)}
        prefetch={false}
        className="group flex items-start gap-3 self-start rounded-md p-2 -outline-offset-2 hover:bg-canvas"
      >
        <span className={clsx("grid size-8 shrink-0 place-items-center rounded-lg", toneFill[tone], toneText[tone])}>
          <Icon className="size-4" />
        </span>
        <div className="min-w-0 flex-1">
          <div className="flex items-center gap-2">
            <h3 className="font-semibold">{label}</h3>
            <span className="flex items-center gap-1 font-medium whitespace-nowrap text-accent tabular-nums group-hover:underline">
              {cappedCount(attention, "run")}
              <ArrowRight className="size-3.5" />
            </span>
          </div>
          <p className="text-xs text-muted">{advice}</p>
        </div>
      </Link>
      <ul className="min-w-0">
        {attention.runs.slice(0, mostShown).map((run) => (
          <StuckRun key={run.id} run={run} />
        ))}
      </ul>
    </section>
  )
}

export function NeedsAPerson({ attention }: { attention: ReadonlyArray<Attention> }) {
  const pressing = attention.filter(({ count }) => count > 0)
  const clear = attention.filter(({ count }) => count === 0)
  return (
    <Card className="divide-y">
      {pressing.length === 0 ? (
        <h2 className="flex items-center gap-2.5 p-4 text-base font-semibold">
          <CircleCheck className="size-5 text-good" />
          Nothing needs a person
        </h2>
      ) : (
        <h2 className="px-4 py-2.5 font-semibold">Needs a person now</h2>
      )}
      {pressing.map((need) => (
        <Need key={need.kind} attention={need} />
      ))}
      <ul aria-label="All clear" className="flex flex-wrap gap-x-5 gap-y-1 px-4 py-2.5 text-xs text-muted empty:hidden">
        {clear.map(({ kind }) => (
          <li key={kind} className="flex items-center gap-1.5">
            <Check className="size-3.5 text-good" />
            {needs[kind].label}: none
          </li>
        ))}
      </ul>
    </Card>
  )
}
