import { CircleHelp } from "lucide-react"
import { useState } from "react"
import type { Run, UnknownStep } from "../../../lib/api/client.ts"
import { actionName, withStepNames } from "../../text/words.ts"
import { Button } from "../../ui/Button.tsx"
import { Notice } from "../../ui/Notice.tsx"
import { Moment } from "../../ui/Time.tsx"
import { DecideDialog } from "../commands/DecideDialog.tsx"
import { errorSummary } from "../outcome.ts"
import { ShowStep } from "./ShowStep.tsx"

export function UnknownNotice({ run, step }: { run: Run; step: UnknownStep }) {
  const [deciding, setDeciding] = useState(false)
  const actions = (
    <div className="flex gap-2">
      <ShowStep run={run} node={step.node} />
      {step.decidable && run.commands.decide.available && (
        <Button variant="primary" onClick={() => setDeciding(true)}>
          Say what happened
        </Button>
      )}
    </div>
  )
  return (
    <Notice
      tone="held"
      icon={CircleHelp}
      title={`Nobody knows whether “${withStepNames(step.node, actionName(step.action))}” took effect`}
      action={actions}
    >
      {step.error !== undefined && <p className="wrap-anywhere">{errorSummary(step)}</p>}
      <p>
        It {step.error === undefined && "was cut off and "}cannot be undone, so it will not run again by itself. Look it
        up in the system that it acts on.{" "}
        {step.startedAt !== undefined && (
          <>
            It began on <Moment at={step.startedAt} />.
          </>
        )}
      </p>
      {deciding && <DecideDialog run={run} step={step} onClose={() => setDeciding(false)} />}
    </Notice>
  )
}
