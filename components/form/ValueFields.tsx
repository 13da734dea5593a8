import { Tabs } from "../ui/Tabs.tsx"
import { ObjectEditor } from "./ObjectEditor.tsx"
import type { ValueForm } from "./useValueForm.ts"
import { ValueField } from "./ValueField.tsx"

interface Props {
  form: ValueForm
  /** The name of the whole value. */
  label: string
}

export function ValueFields({ form, label }: Props) {
  const { shape, draft } = form
  const editor = { form, draft, path: [], onChange: form.setDraft }
  if (shape.kind !== "object" || shape.nullable || draft?.kind !== "object") {
    return <ValueField {...editor} shape={shape} label={form.asJson ? `${label} as JSON` : (shape.title ?? label)} />
  }
  const error = form.errorAt([])
  const empty = shape.properties.length === 0 && !shape.extra && draft.extra.length === 0
  return (
    <div className="space-y-4">
      {(shape.description || empty) && (
        <p className="text-muted">{shape.description ?? "There is nothing to fill in."}</p>
      )}
      <ObjectEditor {...editor} shape={shape} />
      {error && (
        <p role="alert" className="text-xs font-medium text-bad">
          {error}
        </p>
      )}
    </div>
  )
}

const tabs = [
  { value: "form", label: "Form" },
  { value: "json", label: "JSON" }
] as const

/** The fields, with a tab for the same value as JSON text. */
export function ValueTabs({ form, label }: Props) {
  if (form.shape.kind === "json" && !form.asJson) return <ValueFields form={form} label={`${label} as JSON`} />
  return (
    <Tabs
      label="How to enter it"
      tabs={tabs}
      value={form.asJson ? "json" : "form"}
      onChange={(tab) => form.switchTo(tab === "json")}
    >
      <ValueFields form={form} label={label} />
    </Tabs>
  )
}
