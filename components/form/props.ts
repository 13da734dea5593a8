import type { Draft } from "./draft.ts"
import type { Path } from "./read.ts"
import type { Shape } from "./shape.ts"
import type { ValueForm } from "./useValueForm.ts"

/** What the editor of one value is given. */
export interface EditorProps<Kind extends Shape["kind"] = Shape["kind"]> {
  form: ValueForm
  shape: Extract<Shape, { kind: Kind }>
  draft: Draft
  path: Path
  onChange: (draft: Draft) => void
}
