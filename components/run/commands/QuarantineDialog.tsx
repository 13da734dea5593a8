import { api } from "../../data/api.ts"
import { CommandDialog, type CommandProps } from "./CommandDialog.tsx"
import { ReasonField, reasonIn } from "./ReasonField.tsx"
import { useCommand } from "./useCommand.ts"
import { WhichRun } from "./WhichRun.tsx"

export function QuarantineDialog({ run, onClose }: CommandProps) {
  const quarantine = useCommand((reason: string) => api.quarantine(run.id, reason), "Run put on hold", onClose)
  return (
    <CommandDialog
      title="Quarantine this run?"
      description="Steps in flight finish, and no other starts until someone resumes it. Answers and signals that arrive meanwhile are kept."
      confirm="Quarantine the run"
      command={quarantine}
      onSubmit={(form) => quarantine.mutate(reasonIn(form))}
      onClose={onClose}
    >
      <WhichRun run={run} />
      <ReasonField required />
    </CommandDialog>
  )
}
