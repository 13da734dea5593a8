import { api } from "../../data/api.ts"
import { CommandDialog, type CommandProps } from "./CommandDialog.tsx"
import { ReasonField, reasonIn } from "./ReasonField.tsx"
import { useCommand } from "./useCommand.ts"
import { WhichRun } from "./WhichRun.tsx"

export function CancelDialog({ run, onClose }: CommandProps) {
  const cancel = useCommand((reason: string) => api.interrupt(run.id, reason || undefined), "Cancel accepted", onClose)
  return (
    <CommandDialog
      title="Cancel this run?"
      description="This cannot be undone. Its open questions close and its child runs are cancelled too. What it has already done stays done, unless its flow rolls that back."
      confirm="Cancel the run"
      danger
      command={cancel}
      onSubmit={(form) => cancel.mutate(reasonIn(form))}
      onClose={onClose}
    >
      <WhichRun run={run} />
      <ReasonField />
    </CommandDialog>
  )
}
