import { Activity } from "lucide-react"
import type { DecisionPreview } from "../../../lib/api/client.ts"
import { CopyButton } from "../../ui/CopyButton.tsx"
import { Fact, Facts } from "../../ui/Facts.tsx"
import { JsonView } from "../../ui/JsonView.tsx"
import { Notice } from "../../ui/Notice.tsx"
import { Moment } from "../../ui/Time.tsx"

const warnings = {
  alive: [
    "The worker that began it is still running",
    "It gave up on the call, but the call may still go through. Wait until it can no longer finish, or restart that worker, before you look."
  ],
  lost: [
    "The worker that began it may still be alive",
    "It no longer reports in, but a frozen or cut-off process can wake and finish the call. Make sure that it has stopped before you look."
  ],
  unknown: [
    "The worker that began it may still be alive",
    "The record does not say which one that was. Make sure that no process from that time is still running before you look."
  ]
} as const

/** What the outside system would know the call by. `ended` says what it threw, or that it timed out. */
export function StepToLookUp({ step, ended }: { step: DecisionPreview; ended: string | undefined }) {
  const { worker, input, inputOmitted, invocationKey } = step
  const [title, advice] = worker.status === "gone" ? [] : warnings[worker.status]
  return (
    <>
      <section aria-label="What to look up" className="rounded-md bg-sunken px-3 py-2.5">
        <Facts>
          <Fact label="Began">
            <Moment at={step.startedAt} />
          </Fact>
          {ended && <Fact label="Ended">{ended}</Fact>}
          <Fact label="Invocation key" code>
            <span className="flex items-start justify-between gap-1 *:-my-1.5">
              {invocationKey}
              <CopyButton label="Copy the invocation key" text={() => invocationKey} />
            </span>
          </Fact>
          {(input !== undefined || inputOmitted) && (
            <Fact label="Input">{inputOmitted ?? <JsonView value={input} />}</Fact>
          )}
          {worker.host !== undefined && (
            <Fact label="Worker">
              Process {worker.pid} on {worker.host}
              {worker.status === "gone" && ", which has stopped"}
            </Fact>
          )}
        </Facts>
      </section>
      {title && (
        <Notice tone="waiting" icon={Activity} title={title}>
          <p>{advice}</p>
        </Notice>
      )}
    </>
  )
}
