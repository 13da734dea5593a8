import { clsx } from "clsx"
import { ArrowRight, Check, CircleCheck } from "lucide-react"
import Link from "next/link"
import type { Attention } from "../../lib/api/client.ts"
import { cappedCount } from "../text/words.ts"
import { Card } from "../ui/Card.tsx"
import { toneFill, toneText } from "../ui/tone.ts"
import { urls } from "../urls.ts"
import { needs } from "./needs.ts"
import { StuckRun } from "./StuckRun.tsx"

export const mostShown = 3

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
      <ul className="min-w-0 max-sm:*:not-first:hidden">
        {attention.runs.slice(0, mostShown).map((run) => (
          <StuckRun key={run.id} run={run} kind={attention.kind} />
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
