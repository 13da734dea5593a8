import { Field } from "../../ui/Field.tsx"
import { Textarea } from "../../ui/Input.tsx"
import { CommandDialog, type CommandProps } from "./CommandDialog.tsx"
import { reasonIn } from "./ReasonField.tsx"
import { useCommand } from "./useCommand.ts"
import { WhichRun } from "./WhichRun.tsx"

interface Props extends CommandProps {
  readonly title: string
  readonly description: string
  readonly record: (note: string) => Promise<unknown>
}

/** Asks a person what they have undone by hand. */
export function DealtWithDialog({ run, title, description, record, onClose }: Props) {
  const command = useCommand(record, "Marked as dealt with", onClose)
  return (
    <CommandDialog
      title={title}
      description={description}
      confirm="Mark as dealt with"
      command={command}
      onSubmit={(form) => command.mutate(reasonIn(form))}
      onClose={onClose}
    >
      <WhichRun run={run} />
      <Field label="What was done" hint="Recorded with your name.">
        {(control) => <Textarea {...control} name="reason" required />}
      </Field>
    </CommandDialog>
  )
}
