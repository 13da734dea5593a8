import { UserRoundPen } from "lucide-react"
import { useState } from "react"
import type { Task } from "../../lib/api/client.ts"
import { Button } from "../ui/Button.tsx"
import { Ago } from "../ui/Time.tsx"
import { ReassignDialog } from "./ReassignDialog.tsx"

/** Whom a task is for, and for an operator the way to change that. */
export function Assignees({ task }: { task: Task }) {
  const { assignees, excludeStarter, reassigned } = task
  const [isReassigning, setReassigning] = useState(false)
  return (
    <div className="space-y-1">
      {assignees.length === 0 && <p>Any operator or admin</p>}
      {assignees.map(({ name, kind, problem }, index) => (
        <p key={index}>
          {name}
          {kind === "group" && <span className="text-muted"> (group)</span>}
          {problem && <span className="block text-xs text-waiting">{problem}</span>}
        </p>
      ))}
      {excludeStarter && <p className="text-xs text-muted">Whoever started the run may not answer.</p>}
      {reassigned && (
        <p className="text-xs text-muted">
          Reassigned by {reassigned.by} <Ago at={reassigned.at} />
          {reassigned.reason && `: ${reassigned.reason}`}
        </p>
      )}
      {task.mayReassign && (
        <Button size="sm" icon={UserRoundPen} onClick={() => setReassigning(true)}>
          Reassign
        </Button>
      )}
      {isReassigning && <ReassignDialog task={task} onClose={() => setReassigning(false)} />}
    </div>
  )
}
