import { clsx } from "clsx"
import type { Span } from "../../../lib/api/client.ts"
import { duration, moment } from "../../text/time.ts"
import { actionName, humanize, sentence, withStepNames } from "../../text/words.ts"
import { type Tone, toneText } from "../../ui/tone.ts"
import { spanLooks } from "../spanLooks.ts"
import { awaitedThing } from "../waitWords.ts"
import { percent, type Scale } from "./scale.ts"

/** Name, length and bar. On a phone the bar has a line of its own. */
export const columns = "grid grid-cols-[minmax(0,1fr)_auto] gap-x-3 px-4 sm:grid-cols-[13rem_5rem_minmax(0,1fr)]"

const fills: Record<Tone, string> = {
  neutral: "bg-line-strong",
  active: "bg-active",
  waiting: "bg-waiting",
  good: "bg-good",
  bad: "bg-bad",
  held: "bg-held"
}

const isOpen = ({ state }: Span) => state === "running" || state === "waiting"

/** One that was lost has no end, and is drawn as a point. */
export const endOf = (span: Span, now: number) => Math.max(span.startedAt, span.finishedAt ?? (isOpen(span) ? now : 0))

const titleOf = (span: Span) => {
  const { kind, reason, subject, attempt = 1 } = span
  if (kind === "attempt") return actionName(subject ?? "step") + (attempt > 1 ? `, attempt ${attempt}` : "")
  if (kind === "loop") return "For each item"
  if (reason === "retry") return "Back-off"
  if (reason === "approval" && subject) return humanize(subject)
  return sentence(awaitedThing(span).replace(/^(an?|the) /, ""))
}

interface Props {
  span: Span
  scale: Scale
  now: number
  selected: boolean
  onSelect: (node: string, round: number) => void
}

export function SpanRow({ span, scale, now, selected, onSelect }: Props) {
  const { node, round, startedAt, finishedAt, actor } = span
  const { label, icon: Icon, tone } = spanLooks[span.state]
  const end = endOf(span, now)
  const [left, right] = [scale.at(startedAt), scale.at(end)]
  const title = withStepNames(node, titleOf(span))
  return (
    <button
      type="button"
      aria-pressed={selected}
      aria-disabled={node === undefined}
      title={`${title}${actor ? `, ended by ${actor}` : ""}\nBegan on ${moment(startedAt)}`}
      onClick={() => node !== undefined && onSelect(node, round)}
      className={clsx(
        columns,
        "w-full items-center py-1 text-left -outline-offset-2 hover:bg-ink/4 aria-pressed:bg-accent/10"
      )}
    >
      <span className="flex items-center gap-2">
        <Icon className={clsx("size-3.5 shrink-0", toneText[tone])} />
        <span className="line-clamp-2 min-w-0 wrap-anywhere">{title}</span>
        <span className="sr-only">{label}</span>
      </span>
      <span className="text-right text-xs whitespace-nowrap text-muted tabular-nums max-sm:bg-surface">
        {finishedAt === undefined && !isOpen(span) ? "No end" : duration(end - startedAt)}
      </span>
      <span className="relative h-3 max-sm:col-span-2 max-sm:my-0.5 max-sm:h-2">
        <span
          className={clsx(
            "absolute inset-y-0 min-w-1 rounded-xs",
            span.kind === "wait" ? "border border-waiting bg-waiting/25" : fills[tone],
            isOpen(span) && "rounded-r-none border-r-0"
          )}
          style={{ left: percent(left), width: percent(right - left) }}
        />
      </span>
    </button>
  )
}
