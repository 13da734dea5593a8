import { api } from "../../data/api.ts"
import { Field } from "../../ui/Field.tsx"
import { Textarea } from "../../ui/Input.tsx"
import { CommandDialog, type CommandProps } from "./CommandDialog.tsx"
import { reasonIn } from "./ReasonField.tsx"
import { useCommand } from "./useCommand.ts"
import { WhichRun } from "./WhichRun.tsx"

export function ResolveRollbacksDialog({ run, onClose }: CommandProps) {
  const resolve = useCommand((note: string) => api.resolveRollbacks(run.id, note), "Marked as dealt with", onClose)
  return (
    <CommandDialog
      title="Are the missed rollbacks dealt with?"
      description="This undoes nothing. It records that you have undone the steps yourself, or that they need no undoing, and takes the run off the overview."
      confirm="Mark as dealt with"
      command={resolve}
      onSubmit={(form) => resolve.mutate(reasonIn(form))}
      onClose={onClose}
    >
      <WhichRun run={run} />
      <Field label="What was done" hint="Recorded with your name.">
        {(control) => <Textarea {...control} name="reason" required />}
      </Field>
    </CommandDialog>
  )
}
