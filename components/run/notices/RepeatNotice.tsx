import { CopyCheck } from "lucide-react"
import { useState } from "react"
import type { HeldStep, Run, RunQuarantine } from "../../../lib/api/client.ts"
import { useMay } from "../../data/useMay.ts"
import { actionName, inItem } from "../../text/words.ts"
import { Button } from "../../ui/Button.tsx"
import { Notice } from "../../ui/Notice.tsx"
import { Moment } from "../../ui/Time.tsx"
import { RepeatDialog } from "../commands/RepeatDialog.tsx"
import { ShowStep } from "./ShowStep.tsx"

export function RepeatNotice({ run, cause }: { run: Run; cause: RunQuarantine["causes"][number] }) {
  // The dialog keeps the steps that were on show when it opened, whatever the run is held for later.
  const [deciding, setDeciding] = useState<ReadonlyArray<HeldStep>>()
  const may = useMay()
  const { message, steps, at } = cause
  const [first] = steps
  const subject =
    first && steps.length === 1 ? `“${actionName(first.action)}”${inItem(first.node)}` : `${steps.length} steps`
  const actions = (
    <div className="flex gap-2">
      <ShowStep run={run} node={first?.node} />
      {may.operate && (
        <Button variant="primary" onClick={() => setDeciding(steps)}>
          Decide
        </Button>
      )}
    </div>
  )
  return (
    <Notice tone="held" icon={CopyCheck} title={`Held before ${subject} could run a second time`} action={actions}>
      <p>{message}</p>
      <p className="text-muted">
        Nothing has been repeated. The run goes on once someone has decided whether the step runs. Held since{" "}
        <Moment at={at} />.
      </p>
      {deciding && <RepeatDialog run={run} steps={deciding} onClose={() => setDeciding(undefined)} />}
    </Notice>
  )
}
