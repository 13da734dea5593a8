import { useMemo, useState } from "react"
import { flushSync } from "react-dom"
import { type Draft, draftOf, initialDraft } from "./draft.ts"
import type { Entered } from "./entered.ts"
import { type Path, pathKey, placeProblems, type Problem, readDraft } from "./read.ts"
import { anyJson, type Json, type Shape } from "./shape.ts"

export type Check = (value: Json) => ReadonlyArray<Problem>

const noCheck: Check = () => []

/** The state of a form for one JSON value, which can be entered field by field or as JSON text. */
export const useValueForm = (shape: Shape, check: Check = noCheck, restored?: Entered) => {
  const [draft, setDraft] = useState<Draft>(() => (restored ? restored.draft : initialDraft(shape)))
  const [asJson, setAsJson] = useState(restored?.asJson ?? false)
  const [touched, setTouched] = useState<ReadonlySet<string> | "all">(new Set())
  const shown = asJson ? anyJson : shape

  const reading = useMemo(() => readDraft(shown, draft), [shown, draft])
  const errors = useMemo(() => {
    const unfit = reading.value === undefined ? [] : check(reading.value)
    return placeProblems([...reading.problems, ...unfit], reading.fields)
  }, [reading, check])

  const switchTo = (json: boolean) => {
    if (json === asJson) return
    // Switching would drop whatever cannot be read.
    if (reading.problems.some((problem) => problem.unread)) return setTouched("all")
    const next = json ? anyJson : shape
    setDraft(reading.value === undefined ? initialDraft(next) : draftOf(next, reading.value))
    setAsJson(json)
    setTouched(new Set())
  }

  return {
    shape: shown,
    draft,
    setDraft,
    asJson,
    switchTo,
    /** The value, while it is valid. */
    value: errors.size === 0 ? reading.value : undefined,
    touch: (path: Path) => setTouched((before) => (before === "all" ? before : new Set(before).add(pathKey(path)))),
    /** A field's message, once the person has changed that field or tried to send the form. */
    errorAt: (path: Path) => (touched === "all" || touched.has(pathKey(path)) ? errors.get(pathKey(path)) : undefined),
    /** Gives the value if it is valid. If not, shows every message and moves to the first. */
    take: (element: HTMLFormElement): Json | undefined => {
      if (errors.size === 0) return reading.value
      flushSync(() => setTouched("all"))
      element
        .querySelector<HTMLElement>("[aria-invalid=true]:not(div), [role=radiogroup][aria-invalid=true] input")
        ?.focus()
      return undefined
    }
  }
}

export type ValueForm = ReturnType<typeof useValueForm>
