import { useId, useState } from "react"
import type { Json } from "../../../lib/api/client.ts"
import { api } from "../../data/api.ts"
import type { Shape } from "../../form/shape.ts"
import { useValueForm } from "../../form/useValueForm.ts"
import { ValueFields } from "../../form/ValueFields.tsx"
import { Field } from "../../ui/Field.tsx"
import { Input } from "../../ui/Input.tsx"
import { CommandDialog, type CommandProps } from "./CommandDialog.tsx"
import { ReasonField, reasonIn } from "./ReasonField.tsx"
import { useCommand } from "./useCommand.ts"
import { WhichRun } from "./WhichRun.tsx"

const valueShape: Shape = { kind: "json", default: null, description: "Any JSON. Text goes in double quotes." }

export function SignalDialog({ run, onClose }: CommandProps) {
  const awaited = run.waits.flatMap(({ signal }) => signal ?? [])
  const [name, setName] = useState(awaited[0] ?? "")
  const value = useValueForm(valueShape)
  const listId = useId()
  const signal = useCommand(
    ({ json, reason }: { json: Json; reason: string }) => api.signal(run.id, name, json, reason || undefined),
    "Signal sent",
    onClose
  )
  const submit = (form: HTMLFormElement) => {
    const json = value.take(form)
    if (json !== undefined) signal.mutate({ json, reason: reasonIn(form) })
  }
  const hint = awaited.includes(name)
    ? "The run is waiting for this signal."
    : "The run is not waiting for this name. The signal is kept in case it does later."
  return (
    <CommandDialog
      title="Send a signal"
      description="A signal is delivered once and cannot be taken back."
      confirm="Send the signal"
      command={signal}
      onSubmit={submit}
      onClose={onClose}
    >
      <WhichRun run={run} />
      <Field label="Name" hint={name !== "" && hint}>
        {(control) => (
          <Input {...control} required list={listId} value={name} onChange={(event) => setName(event.target.value)} />
        )}
      </Field>
      <datalist id={listId}>
        {awaited.map((option) => (
          <option key={option}>{option}</option>
        ))}
      </datalist>
      <ValueFields form={value} label="Value" />
      <ReasonField />
    </CommandDialog>
  )
}
