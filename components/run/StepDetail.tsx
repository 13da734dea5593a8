import type { Json, NodeStep, StepAttempt } from "../../lib/api/client.ts"
import { duration } from "../text/time.ts"
import { actionName } from "../text/words.ts"
import { JsonView } from "../ui/JsonView.tsx"
import { Moment } from "../ui/Time.tsx"
import { errorSummary } from "./outcome.ts"

const attemptWords: Record<StepAttempt["state"], string> = {
  running: "is running",
  waiting: "is waiting",
  succeeded: "succeeded",
  failed: "failed",
  abandoned: "was abandoned",
  unknown: "has an unknown outcome",
  cleared: "had no effect"
}

const heading = "mb-1 text-xs font-medium text-muted"

function Value({ label, value, omitted }: { label: string; value: Json | undefined; omitted?: string | undefined }) {
  if (value === undefined && !omitted) return null
  return (
    <figure aria-label={label}>
      <h3 className={heading}>{label}</h3>
      <div className="rounded-md border bg-canvas px-3 py-2">{omitted ?? <JsonView value={value} />}</div>
    </figure>
  )
}

function Attempt({ attempt, latest }: { attempt: StepAttempt; latest: boolean }) {
  const { state, startedAt, finishedAt, retryAt } = attempt
  return (
    <li className="border-l-2 pl-3 wrap-anywhere">
      <p className="flex justify-between gap-2">
        Attempt {attempt.attempt} {attemptWords[state]}
        {attempt.cached && " from the cache"}
        {finishedAt !== undefined && (
          <span className="text-muted tabular-nums">{duration(finishedAt - startedAt)}</span>
        )}
      </p>
      <div className="text-xs/5 text-muted">
        <Moment at={startedAt} />
        {state === "failed" && <p className="text-bad">{errorSummary(attempt)}</p>}
        {latest && retryAt !== undefined && (
          <p>
            Next try: <Moment at={retryAt} />
          </p>
        )}
        {attempt.decidedBy && <p>Decided by {attempt.decidedBy}</p>}
      </div>
    </li>
  )
}

export function StepDetail({ step, named }: { step: NodeStep; named: boolean }) {
  const last = step.attempts.at(-1)
  return (
    <div className="space-y-3">
      {named && <h3 className="border-t pt-3 font-semibold wrap-anywhere">{actionName(step.action)}</h3>}
      <Value label="Input" value={step.input} omitted={step.inputOmitted} />
      <Value label="Result" value={last?.result} omitted={last?.outcomeOmitted} />
      <Value label="Error" value={last?.error} />
      <div>
        <h3 className={heading}>Attempts</h3>
        <ol className="space-y-2">
          {step.attempts.toReversed().map((attempt) => (
            <Attempt key={attempt.attempt} attempt={attempt} latest={attempt === last} />
          ))}
        </ol>
      </div>
    </div>
  )
}
