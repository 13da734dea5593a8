import type { ControlProps } from "../ui/Field.tsx"
import { ListEditor } from "./ListEditor.tsx"
import { ObjectEditor } from "./ObjectEditor.tsx"
import type { EditorProps } from "./props.ts"
import { UnionEditor } from "./UnionEditor.tsx"
import { ValueInput } from "./ValueInput.tsx"
import { Plus } from "lucide-react"
import { Button } from "../ui/Button.tsx"
import { blankDraft } from "./draft.ts"

/** Picks the editor for a value's shape. */
export function ValueEditor(props: EditorProps & { control: ControlProps }) {
  const { shape, draft, onChange, control } = props
  if (draft?.kind === "json") return <ValueInput {...props} />
  if (shape.kind === "union") return <UnionEditor {...props} shape={shape} />
  if (shape.kind !== "object" && shape.kind !== "list") return <ValueInput {...props} />
  return (
    <fieldset {...control} aria-invalid={undefined} className="min-w-0 space-y-4 border-l-2 pl-3.5 empty:hidden">
      {draft === undefined ? (
        <Button size="sm" icon={Plus} onClick={() => onChange(blankDraft(shape))}>
          Fill in
        </Button>
      ) : shape.kind === "object" ? (
        <ObjectEditor {...props} shape={shape} />
      ) : (
        <ListEditor {...props} shape={shape} />
      )}
    </fieldset>
  )
}
