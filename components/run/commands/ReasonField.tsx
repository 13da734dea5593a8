import { Field } from "../../ui/Field.tsx"
import { Textarea } from "../../ui/Input.tsx"

export const reasonIn = (form: HTMLFormElement) => (new FormData(form).get("reason") as string).trim()

export function ReasonField({ required }: { required?: boolean }) {
  return (
    <Field label="Reason" optional={!required} hint="Recorded with your name.">
      {(control) => <Textarea {...control} name="reason" required={required} />}
    </Field>
  )
}
