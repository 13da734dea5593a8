import { clsx } from "clsx"
import { ChevronRight } from "lucide-react"
import { useState } from "react"
import type { StepAttempt } from "../../../lib/api/client.ts"
import { duration } from "../../text/time.ts"
import { count } from "../../text/words.ts"
import { Moment } from "../../ui/Time.tsx"
import { toneText } from "../../ui/tone.ts"
import { errorSummary } from "../outcome.ts"
import { spanLooks } from "../spanLooks.ts"
import { Logs } from "./Logs.tsx"

const stepFailureOf = ({ state, errorChain: [error] = [] }: StepAttempt) => {
  if (state !== "failed" || error?.name !== "signalbox/StepFailed") return undefined
  return error.code === "timed_out" ? "timed out" : "threw an error"
}

/** The latest attempt shows its log. An earlier one shows its error, since the panel shows only the last. */
export function Attempt({ attempt, latest }: { attempt: StepAttempt; latest: boolean }) {
  const { state, startedAt, finishedAt, logs = [], droppedLogs = 0 } = attempt
  const { label, icon: Icon, tone } = spanLooks[state]
  const [showsLog, setShowsLog] = useState(latest)
  const lines = logs.length + droppedLogs
  return (
    <li className="wrap-anywhere">
      <p className="flex items-center gap-1.5">
        <Icon className={clsx("size-3.5 shrink-0", toneText[tone])} />
        Attempt {attempt.attempt} {stepFailureOf(attempt) ?? label}
        {attempt.cached && " from the cache"}
        {finishedAt !== undefined && (
          <span className="ml-auto shrink-0 text-muted tabular-nums">{duration(finishedAt - startedAt)}</span>
        )}
      </p>
      <div className="ml-1.5 border-l pl-3.25 text-xs/5">
        <p className="text-muted">
          <Moment at={startedAt} />
        </p>
        {state === "failed" && (!latest || !attempt.errorChain) && <p className="text-bad">{errorSummary(attempt)}</p>}
        {attempt.decidedBy && <p className="text-muted">Decided by {attempt.decidedBy}</p>}
        {lines > 0 && (
          <button
            type="button"
            aria-expanded={showsLog}
            onClick={() => setShowsLog(!showsLog)}
            className="flex min-h-6 items-center gap-1 font-medium text-muted hover:text-ink"
          >
            <ChevronRight className={clsx("size-3.5", showsLog && "rotate-90")} />
            Log, {count(lines, "line")}
          </button>
        )}
        {lines > 0 && showsLog && <Logs attempt={attempt} />}
      </div>
    </li>
  )
}
