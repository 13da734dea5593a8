import type { ReactNode } from "react"
import type { Json, NodeStep } from "../../../lib/api/client.ts"
import { actionName } from "../../text/words.ts"
import { JsonActions, JsonView } from "../../ui/JsonView.tsx"
import { Moment, TimeLeft } from "../../ui/Time.tsx"
import { ErrorView } from "../ErrorView.tsx"
import { Attempt } from "./Attempt.tsx"

const heading = "text-xs font-medium text-muted"

interface ValueProps {
  label: string
  value: Json | undefined
  omitted?: string | undefined
  children?: ReactNode
}

function Value({ label, value, omitted, children }: ValueProps) {
  if (value === undefined && !omitted) return null
  return (
    <figure aria-label={label}>
      <div className="-mt-1 flex min-h-8 items-center justify-between">
        <h3 className={heading}>{label}</h3>
        {!omitted && <JsonActions name={`step’s ${label.toLowerCase()}`} file={label.toLowerCase()} value={value} />}
      </div>
      <div className="rounded-md border bg-canvas px-3 py-2">{omitted ?? children ?? <JsonView value={value} />}</div>
    </figure>
  )
}

export function StepDetail({ step, named, live }: { step: NodeStep; named: boolean; live: boolean }) {
  const last = step.attempts.at(-1)
  const [first] = step.attempts
  return (
    <div className="space-y-3">
      {named && <h3 className="border-t pt-3 font-semibold wrap-anywhere">{actionName(step.action)}</h3>}
      {live && last?.retryAt !== undefined && (
        <p className="rounded-md bg-waiting-soft px-3 py-2 text-waiting">
          Attempt {last.attempt + 1} is due on <Moment at={last.retryAt} /> (<TimeLeft until={last.retryAt} />)
        </p>
      )}
      {last && (last.state === "failed" || last.error !== undefined) && (
        <Value label="Error" value={last.error} omitted={last.outcomeOmitted}>
          <ErrorView outcome={last} />
        </Value>
      )}
      <Value label="Input" value={step.input} omitted={step.inputOmitted} />
      {last?.state === "succeeded" && <Value label="Result" value={last.result} omitted={last.outcomeOmitted} />}
      <h3 className={heading}>Attempts</h3>
      <ol aria-label="Attempts" className="space-y-2">
        {step.attempts.toReversed().map((attempt) => (
          <Attempt key={attempt.attempt} attempt={attempt} latest={attempt === last} />
        ))}
      </ol>
      {first && first.attempt > 1 && <p className="text-xs text-muted">Earlier attempts are in the history.</p>}
    </div>
  )
}
