import { CirclePause, CircleX, MessageCircleQuestion, PackageX, ServerOff, Radio } from "lucide-react"
import type { Run, RunWait } from "../../../lib/api/client.ts"
import { useMay } from "../../data/useMay.ts"
import { actionName, humanize, inItem } from "../../text/words.ts"
import { ButtonLink } from "../../ui/Button.tsx"
import { Notice } from "../../ui/Notice.tsx"
import { Moment } from "../../ui/Time.tsx"
import { urls } from "../../urls.ts"
import { isPark, parksAgain } from "../parking.ts"
import { ShowStep } from "./ShowStep.tsx"

/** Timers, retries and children end by themselves. These waits need someone to act. */
export const needsNotice = (wait: RunWait) =>
  Boolean(wait.taskId ?? wait.signal) ||
  ["failure", "not_registered", "no_worker"].includes(wait.reason) ||
  isPark(wait)

export function WaitNotice({ run, wait }: { run: Run; wait: RunWait }) {
  const { taskId, signal, subject = "", wakeAt, message } = wait
  const may = useMay()
  if (taskId) {
    const answer = (
      <ButtonLink variant="primary" href={urls.task(taskId)}>
        {may.operate && !wait.assignees?.length ? "Answer" : "See the question"}
      </ButtonLink>
    )
    return (
      <Notice
        tone="waiting"
        icon={MessageCircleQuestion}
        title={`Open question${inItem(wait.node)}: ${humanize(subject)}`}
        action={answer}
      >
        {!!wait.assignees?.length && <p className="wrap-anywhere">For {wait.assignees.join(", ")}</p>}
        {wakeAt !== undefined && (
          <p className="text-muted">
            Answer by <Moment at={wakeAt} />
          </p>
        )}
      </Notice>
    )
  }
  if (signal) {
    return (
      <Notice tone="waiting" icon={Radio} title={`Waiting for the signal “${signal}”${inItem(wait.node)}`}>
        <p className="text-muted">It can come through the API, or from Send signal on this page.</p>
      </Notice>
    )
  }
  if (wait.reason === "failure") {
    return (
      <Notice
        tone="bad"
        icon={CircleX}
        title={(subject ? `“${actionName(subject)}” failed` : "A step failed") + inItem(wait.node)}
        action={<ShowStep run={run} node={wait.node} />}
      >
        <p>{message}</p>
        <p className="text-muted">Resume gives the step a new attempt.</p>
      </Notice>
    )
  }
  if (wait.reason === "not_registered") {
    return (
      <Notice tone="waiting" icon={PackageX} title={`The server has not loaded “${subject || run.currentFlow}”`}>
        <p>{message}</p>
        <p className="text-muted">The run goes on once the server starts with a flows file that has it.</p>
      </Notice>
    )
  }
  if (wait.reason === "no_worker") {
    return (
      <Notice tone="waiting" icon={ServerOff} title="No worker can go on with this run">
        <p className="wrap-anywhere">{message}</p>
      </Notice>
    )
  }
  return (
    <Notice tone="waiting" icon={CirclePause} title="The flow parked this run">
      <p className="text-muted">{parksAgain}</p>
    </Notice>
  )
}
