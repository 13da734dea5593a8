import { FileWarning, RotateCw } from "lucide-react"
import { useState } from "react"
import type { RetryingStep, Run, RunWait } from "../../../lib/api/client.ts"
import { RetriedNotice, RetryOfNotice } from "../../retry/Links.tsx"
import { actionName, inItem } from "../../text/words.ts"
import { Button } from "../../ui/Button.tsx"
import { Notice } from "../../ui/Notice.tsx"
import { Moment, TimeLeft } from "../../ui/Time.tsx"
import { EndWait } from "../commands/EndWait.tsx"
import { errorSummary } from "../outcome.ts"
import { FailureNotice } from "./FailureNotice.tsx"
import { QuarantineNotice } from "./QuarantineNotice.tsx"
import { RepeatNotice } from "./RepeatNotice.tsx"
import { LostCleanupNotice, RollbackNotice } from "./RollbackNotice.tsx"
import { ShowStep } from "./ShowStep.tsx"
import { UndoNotice } from "./UndoNotice.tsx"
import { UnknownNotice } from "./UnknownNotice.tsx"
import { needsNotice, WaitNotice } from "./WaitNotice.tsx"

const shownAtFirst = 4

const isBackoffOf = ({ node, action, attempt }: RetryingStep, wait: RunWait) =>
  wait.endsEarlyBy === "retry_now" && wait.node === node && wait.subject === action && wait.attempt === attempt

/** What a person should know or do about a run, most pressing first. */
export function RunNotices({ run }: { run: Run }) {
  const [all, setAll] = useState(false)
  const notices = [
    run.damage && (
      <Notice key="damage" tone="bad" icon={FileWarning} title="Part of this run’s record cannot be read">
        <p>{run.damage}</p>
      </Notice>
    ),
    run.retriedAs && <RetriedNotice key="retried" link={run.retriedAs} />,
    run.retryOf && <RetryOfNotice key="retry" link={run.retryOf} />,
    run.undoing && <UndoNotice key="undoing" run={run} undoing={run.undoing} />,
    run.quarantine?.causes
      // Each unknown step has a notice of its own.
      .filter(({ cause }) => cause !== "outcome_unknown" || run.unknownSteps.length === 0)
      .filter(({ cause }) => cause !== "undo_failed")
      .map((cause) =>
        cause.cause === "may_repeat" ? (
          <RepeatNotice key={cause.cause} run={run} cause={cause} />
        ) : (
          <QuarantineNotice key={cause.cause} cause={cause} />
        )
      ),
    run.unknownSteps.map((step) => <UnknownNotice key={`unknown ${step.key}`} run={run} step={step} />),
    run.missedRollbacks && <RollbackNotice key="rollbacks" run={run} missed={run.missedRollbacks} />,
    run.status === "failed" && <FailureNotice key="failed" run={run} />,
    !run.missedRollbacks && run.lostCleanups.length > 0 && <LostCleanupNotice key="lost" run={run} />,
    run.retrying.map((step) => (
      <Notice
        key={`retry ${step.key}`}
        tone="waiting"
        icon={RotateCw}
        title={`“${actionName(step.action)}” failed on attempt ${step.attempt}${inItem(step.node)}`}
        action={
          <div className="flex gap-2">
            <ShowStep run={run} node={step.node} />
            <EndWait run={run} wait={run.waits.find((wait) => isBackoffOf(step, wait))} />
          </div>
        }
      >
        <p>{errorSummary(step)}</p>
        <p className="text-muted">
          Next try: <Moment at={step.retryAt} /> (<TimeLeft until={step.retryAt} />)
        </p>
      </Notice>
    )),
    // The notice of an undo tells of its failure.
    run.waits
      .filter((wait) => needsNotice(wait) && !(run.undoing && wait.reason === "failure"))
      .map((wait) => <WaitNotice key={`wait ${wait.id}`} run={run} wait={wait} />)
  ]
    .flat()
    .filter(Boolean)

  return (
    <div className="space-y-2 empty:hidden">
      {all ? notices : notices.slice(0, shownAtFirst)}
      {!all && notices.length > shownAtFirst && (
        <Button size="sm" onClick={() => setAll(true)}>
          Show {notices.length - shownAtFirst} more
        </Button>
      )}
    </div>
  )
}
