import { CircleX } from "lucide-react"
import type { Run } from "../../../lib/api/client.ts"
import { RetryButton } from "../../retry/RetryButton.tsx"
import { actionName, withStepNames } from "../../text/words.ts"
import { Notice } from "../../ui/Notice.tsx"
import { errorSummary } from "../outcome.ts"
import { useRunValues } from "../useRunValues.ts"
import { ShowStep } from "./ShowStep.tsx"

export function FailureNotice({ run }: { run: Run }) {
  const values = useRunValues(run)
  const { node, action } = run.failure ?? {}
  const what = values.errorKind === "defect" ? "The run met an error that its flow does not expect" : "The run failed"
  const title = action ? `${what} at “${withStepNames(node, actionName(action))}”` : what
  return (
    <Notice
      tone="bad"
      icon={CircleX}
      title={title}
      action={
        <div className="flex flex-wrap gap-2">
          <ShowStep run={run} node={node} />
          {run.failure && <RetryButton run={run} place={run.failure} label="Retry from there" />}
        </div>
      }
    >
      <p>{errorSummary(values)}</p>
    </Notice>
  )
}
