import type { Role } from "../../lib/api/client.ts"
import { sentence } from "../text/words.ts"
import { Field } from "../ui/Field.tsx"
import { Select } from "../ui/Input.tsx"
import { roles } from "./roles.ts"

export function RoleField({ role, onChange }: { role: Role; onChange: (role: Role) => void }) {
  return (
    <Field label="Role" hint={`${sentence(roles[role])}.`}>
      {(control) => (
        <Select {...control} value={role} onChange={(event) => onChange(event.target.value as Role)}>
          {Object.keys(roles).map((name) => (
            <option key={name} value={name}>
              {sentence(name)}
            </option>
          ))}
        </Select>
      )}
    </Field>
  )
}
