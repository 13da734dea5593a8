import { passwordLength } from "../../lib/api/client.ts"
import { Field } from "../ui/Field.tsx"
import { Input } from "../ui/Input.tsx"

export function PasswordField({ label, name, isNew }: { label: string; name: string; isNew?: boolean }) {
  return (
    <Field label={label} hint={isNew && `At least ${passwordLength.min} characters.`}>
      {(control) => (
        <Input
          {...control}
          name={name}
          type="password"
          autoComplete={isNew ? "new-password" : "current-password"}
          minLength={isNew ? passwordLength.min : undefined}
          required
        />
      )}
    </Field>
  )
}
