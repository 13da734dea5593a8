import type { ReactNode } from "react"
import { Button } from "../ui/Button.tsx"
import { Field } from "../ui/Field.tsx"
import { blankDraft, type Draft } from "./draft.ts"
import type { EditorProps } from "./props.ts"
import { isMask } from "./shape.ts"
import { ValueEditor } from "./ValueEditor.tsx"

interface Props extends EditorProps {
  label: string
  optional?: boolean
  action?: ReactNode
}

/** A labelled value. It keeps apart the three kinds of nothing: left out, null and empty. */
export function ValueField({ label, optional, action, ...editor }: Props) {
  const { form, shape, draft, path } = editor
  const isNull = shape.nullable && draft?.kind === "picked" && draft.value === null
  const isKept = draft?.kind === "picked" && isMask(shape, draft.value)
  const isEmpty = optional && draft?.kind === "typed" && draft.text === ""
  const change = (next: Draft) => {
    form.touch(path)
    editor.onChange(next)
  }
  const aside = (
    <>
      {shape.nullable && !isNull && (
        <Button variant="ghost" size="sm" onClick={() => change({ kind: "picked", value: null })}>
          Set to none<span className="sr-only">: {label}</span>
        </Button>
      )}
      {optional && draft !== undefined && (
        <Button variant="ghost" size="sm" onClick={() => change(undefined)}>
          Leave out<span className="sr-only">: {label}</span>
        </Button>
      )}
      {action}
    </>
  )
  return (
    <Field
      label={label}
      optional={optional}
      hint={isEmpty ? "This will be sent as empty text." : shape.description}
      error={form.errorAt(path)}
      aside={aside}
    >
      {(control) =>
        isNull || isKept ? (
          <p className="flex items-center justify-between rounded-md border border-dashed py-0.5 pr-0.5 pl-2.5 text-muted">
            {isKept ? "Secret, kept from the earlier run" : "None (null)"}
            <Button variant="ghost" size="sm" onClick={() => change(blankDraft(shape))}>
              {isKept ? "Replace" : "Enter a value"}
              <span className="sr-only">: {label}</span>
            </Button>
          </p>
        ) : (
          <ValueEditor {...editor} control={control} onChange={change} />
        )
      }
    </Field>
  )
}
