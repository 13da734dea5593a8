import { useState } from "react"
import { Choices } from "../ui/Choices.tsx"
import type { ControlProps } from "../ui/Field.tsx"
import { Input, Textarea } from "../ui/Input.tsx"
import { sameJson } from "./draft.ts"
import type { EditorProps } from "./props.ts"
import { hasCheckedFormat, type Json, type Shape } from "./shape.ts"

/** Plain labels, unless two options would then look alike, such as `1` and `"1"`. */
const optionLabels = (options: ReadonlyArray<Json>) => {
  const plain = options.map((option) => {
    if (typeof option === "boolean") return option ? "Yes" : "No"
    return typeof option === "string" && option.trim() !== "" ? option : JSON.stringify(option)
  })
  return new Set(plain).size === plain.length ? plain : options.map((option) => JSON.stringify(option))
}

const placeholderOf = (shape: Shape) => {
  const { example } = shape
  if (typeof example === "string" || typeof example === "number") return `e.g. ${example}`
  return shape.kind === "number" ? (shape.integer ? "Whole number" : "Number") : undefined
}

const inputTypes = { line: "text", multiline: "text", secret: "password", date: "date" }

/** The control for a value that has no parts. */
export function ValueInput({ shape, draft, onChange, control }: EditorProps & { control: ControlProps }) {
  const text = draft?.kind === "typed" || draft?.kind === "json" ? draft.text : ""
  // A one-line control would strip the line breaks from a default or from pasted JSON.
  const [hadLines, setHadLines] = useState(false)
  if (!hadLines && text.includes("\n")) setHadLines(true)
  const type = (kind: "typed" | "json") => (event: { target: { value: string } }) => {
    const { value } = event.target
    // Where empty text is no value, emptying the control leaves the field out.
    const cleared = value === "" && (kind === "json" || shape.kind === "number" || hasCheckedFormat(shape))
    onChange(cleared ? undefined : { kind, text: value })
  }

  if (shape.kind === "json" || draft?.kind === "json") {
    return (
      <Textarea
        {...control}
        className="font-mono"
        placeholder="JSON"
        spellCheck={false}
        value={text}
        onChange={type("json")}
      />
    )
  }
  if (shape.kind === "choice" || shape.kind === "constant") {
    const options = shape.kind === "choice" ? shape.options : [shape.value]
    return (
      <Choices
        {...control}
        labels={optionLabels(options)}
        chosen={options.findIndex((option) => draft?.kind === "picked" && sameJson(option, draft.value))}
        onChoose={(index) => onChange({ kind: "picked", value: options[index]! })}
      />
    )
  }
  if (shape.kind === "text" && (shape.format === "multiline" || hadLines)) {
    return <Textarea {...control} value={text} onChange={type("typed")} />
  }
  // A number is typed as text: a browser's number control rounds, and drops what it cannot read.
  return (
    <Input
      {...control}
      type={
        shape.kind === "text" ? inputTypes[shape.format] : shape.bounds?.format === "password" ? "password" : "text"
      }
      className={shape.kind === "number" ? "max-w-64 tabular-nums" : undefined}
      placeholder={placeholderOf(shape)}
      autoComplete={shape.kind === "text" && shape.format === "secret" ? "new-password" : "off"}
      value={text}
      onChange={type("typed")}
    />
  )
}
