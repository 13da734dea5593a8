import { Check, X } from "lucide-react"
import { useId } from "react"
import { Button } from "../ui/Button.tsx"
import type { AnswerProps } from "./AnswerForm.tsx"
import { Consequences } from "./Consequences.tsx"
import { WhatHappensNext } from "./WhatHappensNext.tsx"

const answers = [
  { value: true, label: "Yes", icon: Check, variant: "primary" },
  { value: false, label: "No", icon: X, variant: "secondary" }
] as const

export function ConfirmButtons({ task, comment, onAnswer }: AnswerProps) {
  const id = useId()
  return (
    <div className="space-y-4">
      {task.mayAnswer && (
        <WhatHappensNext>
          <div className="grid gap-x-6 gap-y-3 sm:grid-cols-2">
            {answers.map(({ value, label }) => (
              <div key={label} className="space-y-1">
                <h3 className="text-xs font-medium text-muted">If you answer {label}</h3>
                <div id={id + label} className="space-y-1">
                  <Consequences taskId={task.id} answer={value} />
                </div>
              </div>
            ))}
          </div>
        </WhatHappensNext>
      )}
      {comment}
      <div className="grid grid-cols-2 gap-2">
        {answers.map(({ value, label, ...look }) => (
          <Button key={label} {...look} size="lg" aria-describedby={id + label} onClick={() => onAnswer(value)}>
            {label}
          </Button>
        ))}
      </div>
    </div>
  )
}
