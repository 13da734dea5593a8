import { auditActions } from "../../lib/api/client.ts"
import { Field } from "../ui/Field.tsx"
import { Input, SearchInput, Select } from "../ui/Input.tsx"
import { actionWords } from "./actions.ts"
import { useAuditFilter } from "./useAuditFilter.ts"

export function AuditFilters() {
  const { asked, change } = useAuditFilter()
  const bind = (name: Exclude<keyof typeof asked, "cursor">) => ({
    value: asked[name],
    onChange: (event: { target: { value: string } }) => void change({ [name]: event.target.value, cursor: null })
  })
  return (
    <search className="grid max-w-5xl grid-cols-2 gap-2 *:first:max-lg:col-span-2 lg:grid-cols-[3fr_3fr_3fr_2fr_2fr]">
      <Field label="Who">{(control) => <SearchInput {...control} {...bind("actor")} placeholder="Anyone" />}</Field>
      <Field label="What">
        {(control) => (
          <Select {...control} {...bind("action")}>
            <option value="">Anything</option>
            {auditActions.map((action) => (
              <option key={action} value={action}>
                {actionWords(action)}
              </option>
            ))}
          </Select>
        )}
      </Field>
      <Field label="Run id">{(control) => <Input {...control} {...bind("run")} placeholder="Any run" />}</Field>
      <Field label="First day">
        {(control) => <Input {...control} {...bind("from")} type="date" max="9999-12-31" />}
      </Field>
      <Field label="Last day">{(control) => <Input {...control} {...bind("to")} type="date" max="9999-12-31" />}</Field>
    </search>
  )
}
