import { Check, X } from "lucide-react"
import { useId } from "react"
import { Button } from "../ui/Button.tsx"
import type { AnswerProps } from "./AnswerForm.tsx"
import { Consequences } from "./Consequences.tsx"
import { useForecast } from "./useForecast.ts"
import { WhatHappensNext } from "./WhatHappensNext.tsx"

const answers = [
  { value: true, label: "Yes", icon: Check, variant: "primary" },
  { value: false, label: "No", icon: X, variant: "secondary" }
] as const

export function ConfirmButtons({ task, comment, onAnswer }: AnswerProps) {
  const id = useId()
  const [ifYes, ifNo] = [useForecast(task, true), useForecast(task, false)]
  return (
    <div className="space-y-4">
      {task.mayAnswer && (
        <WhatHappensNext>
          <div className="grid gap-x-6 gap-y-3 sm:grid-cols-2">
            {answers.map(({ value, label }) => (
              <div key={label} className="space-y-1">
                <h3 className="text-xs font-medium text-muted">If you answer {label}</h3>
                <div id={id + label} className="space-y-1">
                  <Consequences forecast={value ? ifYes : ifNo} />
                </div>
              </div>
            ))}
          </div>
        </WhatHappensNext>
      )}
      {comment}
      {/* Nobody approves an irreversible step before it is flagged. */}
      <div className="grid grid-cols-2 gap-2">
        {answers.map(({ value, label, ...look }) => (
          <Button
            key={label}
            {...look}
            size="lg"
            disabled={!ifYes || !ifNo}
            aria-describedby={id + label}
            onClick={() => onAnswer(value)}
          >
            {label}
          </Button>
        ))}
      </div>
    </div>
  )
}
