import { useState } from "react"
import type { RunUndo } from "../../../lib/api/client.ts"
import { api } from "../../data/api.ts"
import { Field } from "../../ui/Field.tsx"
import { Textarea } from "../../ui/Input.tsx"
import { undoName } from "../undoWords.ts"
import { CommandDialog, type CommandProps } from "./CommandDialog.tsx"
import { reasonIn } from "./ReasonField.tsx"
import { useCommand } from "./useCommand.ts"
import { WhichRun } from "./WhichRun.tsx"

export function SkipUndoDialog({ run, undo: current, onClose }: CommandProps & { undo: RunUndo }) {
  // It stays about the undo that it was opened for, even if someone else moves the run on meanwhile.
  const [undo] = useState(current)
  const skip = useCommand((note: string) => api.skipUndo(run.id, undo.id!, note), "Marked as dealt with", onClose)
  return (
    <CommandDialog
      title={`Is ${undoName(undo)} dealt with?`}
      description="This undoes nothing. It records that you have undone the step yourself, or that it needs no undoing. The run then goes on with its other undos."
      confirm="Mark as dealt with"
      command={skip}
      onSubmit={(form) => skip.mutate(reasonIn(form))}
      onClose={onClose}
    >
      <WhichRun run={run} />
      <Field label="What was done" hint="Recorded with your name.">
        {(control) => <Textarea {...control} name="reason" required />}
      </Field>
    </CommandDialog>
  )
}
