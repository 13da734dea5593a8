import { humanize } from "../text/words.ts"
import type { ControlProps } from "../ui/Field.tsx"
import { Select } from "../ui/Input.tsx"
import { initialDraft } from "./draft.ts"
import type { EditorProps } from "./props.ts"
import type { Shape } from "./shape.ts"
import { ValueEditor } from "./ValueEditor.tsx"

const kindNames = { text: "Text", number: "A number", choice: "A choice", list: "A list", union: "Other", json: "JSON" }

const variantName = (shape: Shape): string => {
  if (shape.title) return shape.title
  if (shape.kind === "constant")
    return typeof shape.value === "string" ? humanize(shape.value) : JSON.stringify(shape.value)
  if (shape.kind !== "object") return kindNames[shape.kind]
  const tag = shape.properties.map((property) => property.shape()).find(({ kind }) => kind === "constant")
  return tag
    ? variantName({ ...tag, title: undefined })
    : shape.properties.map(({ name }) => humanize(name)).join(", ") || "Fields"
}

export function UnionEditor({ control, ...editor }: EditorProps<"union"> & { control: ControlProps }) {
  const { shape, draft, onChange } = editor
  const chosen = draft?.kind === "variant" ? draft : undefined
  const variant = chosen && shape.variants[chosen.index]
  const choose = (index: number) => onChange({ kind: "variant", index, draft: initialDraft(shape.variants[index]!) })
  return (
    <div className="space-y-3">
      <Select {...control} value={chosen?.index ?? ""} onChange={(event) => choose(Number(event.target.value))}>
        <option value="" disabled>
          Choose…
        </option>
        {shape.variants.map((option, index) => (
          <option key={index} value={index}>
            {variantName(option)}
          </option>
        ))}
      </Select>
      {variant && variant.kind !== "constant" && (
        <ValueEditor
          {...editor}
          key={chosen.index}
          control={{ ...control, id: `${control.id}-value` }}
          shape={variant}
          draft={chosen.draft}
          onChange={(next) => onChange({ ...chosen, draft: next })}
        />
      )}
    </div>
  )
}
