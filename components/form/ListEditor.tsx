import { Plus, X } from "lucide-react"
import { Button } from "../ui/Button.tsx"
import { type Draft, initialDraft } from "./draft.ts"
import type { EditorProps } from "./props.ts"
import { ValueField } from "./ValueField.tsx"

export function ListEditor({ form, shape, draft, path, onChange }: EditorProps<"list">) {
  if (draft?.kind !== "list") return null
  const { items } = draft
  const setItems = (next: ReadonlyArray<Draft>) => onChange({ kind: "list", items: next })
  return (
    <>
      {items.map((item, index) => {
        const itemShape = shape.item(index)
        return (
          <ValueField
            key={index}
            form={form}
            label={`${itemShape.title ?? "Item"} ${index + 1}`}
            shape={itemShape}
            draft={item}
            path={[...path, index]}
            onChange={(next) => setItems(items.with(index, next))}
            action={
              items.length > shape.min &&
              (index >= shape.fixed || index === items.length - 1) && (
                <Button variant="ghost" size="sm" icon={X} onClick={() => setItems(items.toSpliced(index, 1))}>
                  Remove<span className="sr-only"> item {index + 1}</span>
                </Button>
              )
            }
          />
        )
      })}
      {items.length < shape.max && (
        <Button size="sm" icon={Plus} onClick={() => setItems([...items, initialDraft(shape.item(items.length))])}>
          Add an item
        </Button>
      )}
    </>
  )
}
