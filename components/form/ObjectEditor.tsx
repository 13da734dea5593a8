import { Plus, X } from "lucide-react"
import { humanize } from "../text/words.ts"
import { Button } from "../ui/Button.tsx"
import { Field } from "../ui/Field.tsx"
import { Input } from "../ui/Input.tsx"
import { type Entry, initialDraft, isSettled } from "./draft.ts"
import type { EditorProps } from "./props.ts"
import { anyJson } from "./shape.ts"
import { ValueField } from "./ValueField.tsx"

export function ObjectEditor({ form, shape, draft, path, onChange }: EditorProps<"object">) {
  if (draft?.kind !== "object") return null
  const { fields, extra } = draft
  const extraShape = shape.extra?.() ?? anyJson
  const setExtra = (entries: ReadonlyArray<Entry>) => onChange({ ...draft, extra: entries })
  return (
    <>
      {shape.properties.map(({ name, required, shape: shapeOfField }, index) => {
        const field = shapeOfField()
        const settled = required && isSettled(field, fields[index])
        return (
          !settled && (
            <ValueField
              key={name}
              form={form}
              label={field.title ?? humanize(name)}
              optional={!required}
              shape={field}
              draft={fields[index]}
              path={[...path, name]}
              onChange={(next) => onChange({ ...draft, fields: fields.with(index, next) })}
            />
          )
        )
      })}
      {extra.map((entry, index) => (
        <div key={index} className="grid gap-3 sm:grid-cols-[1fr_2fr]">
          <Field label={`Name ${index + 1}`}>
            {(control) => (
              <Input
                {...control}
                value={entry.name}
                onChange={(event) => setExtra(extra.with(index, { ...entry, name: event.target.value }))}
              />
            )}
          </Field>
          <ValueField
            form={form}
            label={`Value ${index + 1}`}
            shape={extraShape}
            draft={entry.draft}
            path={[...path, entry.name]}
            onChange={(next) => setExtra(extra.with(index, { ...entry, draft: next }))}
            action={
              <Button variant="ghost" size="sm" icon={X} onClick={() => setExtra(extra.toSpliced(index, 1))}>
                Remove<span className="sr-only"> entry {index + 1}</span>
              </Button>
            }
          />
        </div>
      ))}
      {shape.extra && (
        <Button
          size="sm"
          icon={Plus}
          onClick={() => setExtra([...extra, { name: "", draft: initialDraft(extraShape) }])}
        >
          Add an entry
        </Button>
      )}
    </>
  )
}
