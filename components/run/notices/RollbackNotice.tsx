import { Undo2 } from "lucide-react"
import { useState } from "react"
import type { MissedRollbacks, Run } from "../../../lib/api/client.ts"
import { hasEnded } from "../../runs/status.ts"
import { actionName } from "../../text/words.ts"
import { Button } from "../../ui/Button.tsx"
import { Notice } from "../../ui/Notice.tsx"
import { Moment } from "../../ui/Time.tsx"
import { ResolveRollbacksDialog } from "../commands/ResolveRollbacksDialog.tsx"

const reasons = {
  lost: "its rollback was lost when a server stopped",
  failed: "its rollback did not finish, and the server’s log says why"
}

/** The rollbacks that were due when the run ended, and whether a person has dealt with them. */
export function RollbackNotice({ run, missed: { steps, resolved } }: { run: Run; missed: MissedRollbacks }) {
  const [open, setOpen] = useState(false)
  const isOwed = run.owedRollbacks !== undefined
  return (
    <Notice
      tone={isOwed ? "bad" : "neutral"}
      icon={Undo2}
      title={isOwed ? "A rollback did not run, so a person must undo its step" : "The missed rollbacks are dealt with"}
      action={
        run.commands.resolveRollbacks.available && (
          <Button variant="primary" onClick={() => setOpen(true)}>
            Mark as dealt with
          </Button>
        )
      }
    >
      {steps.map(({ key, action, why }) => (
        <p key={key}>
          “{actionName(action)}”: {reasons[why]}.
        </p>
      ))}
      {steps.length === 0 && <p>The run’s record could not be read, so none of its rollbacks ran.</p>}
      {resolved && (
        <p className="whitespace-pre-wrap text-muted">
          {resolved.actor}, <Moment at={resolved.at} />: “{resolved.note}”
        </p>
      )}
      {open && <ResolveRollbacksDialog run={run} onClose={() => setOpen(false)} />}
    </Notice>
  )
}

/** Finalizers and rollbacks that a stopped server took with it, in a run that owes nothing for them so far. */
export function LostCleanupNotice({ run }: { run: Run }) {
  const steps = run.lostCleanups.map(({ action }) => `“${actionName(action)}”`).join(", ")
  return hasEnded(run) ? (
    <Notice tone="neutral" icon={Undo2} title="Some cleanup did not run">
      <p>
        What {steps} had registered to run at the end was lost when a server stopped, or did not finish.
        {run.status === "completed" && " The run completed, so no rollback was due."}
      </p>
    </Notice>
  ) : (
    <Notice tone="waiting" icon={Undo2} title="Some rollbacks or finalizers will not run">
      <p>
        Those of {steps} were lost when a server stopped. If the run fails or is cancelled, a person will be asked to
        undo each step that had a rollback.
      </p>
    </Notice>
  )
}
