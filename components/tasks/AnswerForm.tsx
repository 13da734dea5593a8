import { type ReactNode, useEffect, useState } from "react"
import type { Json, Task } from "../../lib/api/client.ts"
import { parseEntered } from "../form/entered.ts"
import { useValueForm } from "../form/useValueForm.ts"
import { ValueFields, ValueTabs } from "../form/ValueFields.tsx"
import { Button } from "../ui/Button.tsx"
import { Consequences } from "./Consequences.tsx"
import type { Drafts } from "./drafts.ts"
import { answerCheck, answerShape, asksForSecret } from "./question.ts"
import { useForecast } from "./useForecast.ts"
import { WhatHappensNext } from "./WhatHappensNext.tsx"

export interface AnswerProps {
  task: Task
  drafts: Drafts
  /** The field for a comment, to be placed before the buttons. */
  comment: ReactNode
  onAnswer: (value: Json) => void
}

/** The form for a task's answer, which starts from this person's draft and keeps it. */
const useAnswerForm = (task: Task, drafts: Drafts) => {
  const [{ shape, check, restored, isKept }] = useState(() => {
    const whole = answerShape(task)
    const entered = parseEntered(drafts.read("answer") ?? "", whole)
    return { shape: whole, check: answerCheck(task), restored: entered, isKept: !asksForSecret(task) }
  })
  const form = useValueForm(shape, check, restored)
  const { draft, asJson } = form
  const [atFirst] = useState(draft)
  useEffect(() => {
    const isBegun = draft !== atFirst || drafts.read("answer") !== undefined
    if (isKept && isBegun) drafts.write("answer", JSON.stringify({ draft, asJson }))
  }, [drafts, isKept, atFirst, draft, asJson])
  return form
}

export function AnswerForm({ task, drafts, comment, onAnswer }: AnswerProps) {
  const form = useAnswerForm(task, drafts)
  const forecast = useForecast(task, form.value)
  // An incomplete answer can be sent for its messages. A complete one waits until its steps are flagged.
  const isUnforeseen = form.value !== undefined && forecast === undefined
  const Fields = task.kind === "json" ? ValueTabs : ValueFields
  return (
    <form
      className="space-y-4"
      onSubmit={(event) => {
        event.preventDefault()
        const value = form.take(event.currentTarget)
        if (value !== undefined) onAnswer(value)
      }}
    >
      <Fields form={form} label="Your answer" />
      {task.mayAnswer && (
        <WhatHappensNext>
          {form.value === undefined ? (
            <p className="text-muted">Complete your answer to see what it leads to.</p>
          ) : (
            <Consequences forecast={forecast} />
          )}
        </WhatHappensNext>
      )}
      {comment}
      <Button type="submit" variant="primary" size="lg" disabled={isUnforeseen} className="max-sm:w-full">
        Send answer
      </Button>
    </form>
  )
}
