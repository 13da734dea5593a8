import { Check, X } from "lucide-react"
import { useState } from "react"
import type { Json, Task } from "../../lib/api/client.ts"
import { useValueForm } from "../form/useValueForm.ts"
import { ValueFields, ValueTabs } from "../form/ValueFields.tsx"
import { Button } from "../ui/Button.tsx"
import { answerCheck, answerShape } from "./question.ts"

interface Props {
  task: Task
  onAnswer: (value: Json) => void
}

export function ConfirmButtons({ onAnswer }: Props) {
  return (
    <div className="grid grid-cols-2 gap-2 sm:max-w-sm">
      <Button variant="primary" size="lg" icon={Check} onClick={() => onAnswer(true)}>
        Yes
      </Button>
      <Button size="lg" icon={X} onClick={() => onAnswer(false)}>
        No
      </Button>
    </div>
  )
}

export function AnswerForm({ task, onAnswer }: Props) {
  const [{ shape, check }] = useState(() => ({ shape: answerShape(task), check: answerCheck(task) }))
  const form = useValueForm(shape, check)
  const Fields = task.kind === "json" ? ValueTabs : ValueFields
  return (
    <form
      className="space-y-5"
      onSubmit={(event) => {
        event.preventDefault()
        const value = form.take(event.currentTarget)
        if (value !== undefined) onAnswer(value)
      }}
    >
      <Fields form={form} label="Your answer" />
      <Button type="submit" variant="primary" size="lg" className="max-sm:w-full">
        Send answer
      </Button>
    </form>
  )
}
