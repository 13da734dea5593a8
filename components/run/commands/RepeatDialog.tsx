import Link from "next/link"
import { useState } from "react"
import type { HeldStep } from "../../../lib/api/client.ts"
import { api } from "../../data/api.ts"
import { actionName, inItem } from "../../text/words.ts"
import { Choices } from "../../ui/Choices.tsx"
import { Field } from "../../ui/Field.tsx"
import { urls } from "../../urls.ts"
import { CommandDialog, type CommandProps } from "./CommandDialog.tsx"
import { ReasonField, reasonIn } from "./ReasonField.tsx"
import { useCommand } from "./useCommand.ts"

const choices = [
  { decision: "reuse", label: "It is the same call. Do not run it, and go on with the earlier result." },
  { decision: "run", label: "It is meant to happen again. Run it." }
] as const

type Decision = (typeof choices)[number]["decision"]

interface ChoiceProps {
  step: HeldStep
  chosen: Decision | undefined
  isMissing: boolean
  onChoose: (decision: Decision) => void
}

function StepChoice({ step: { action, node, earlier }, chosen, isMissing, onChoose }: ChoiceProps) {
  const offered = choices.filter(({ decision }) => decision === "run" || earlier?.hasResult)
  return (
    <div className="space-y-1.5">
      <Field label={actionName(action) + inItem(node)} error={isMissing ? "Choose one." : undefined}>
        {(control) => (
          <Choices
            {...control}
            labels={offered.map(({ label }) => label)}
            chosen={offered.findIndex(({ decision }) => decision === chosen)}
            onChoose={(index) => onChoose(offered[index]!.decision)}
          />
        )}
      </Field>
      {earlier && (
        <p className="text-muted">
          <Link href={urls.run(earlier.runId, earlier)} target="_blank" prefetch={false} className="link">
            See the earlier call
          </Link>
          {!earlier.hasResult && ". It has no result to go on with."}
        </p>
      )}
    </div>
  )
}

export function RepeatDialog({ run, steps, onClose }: CommandProps & { steps: ReadonlyArray<HeldStep> }) {
  const [chosen, setChosen] = useState<Readonly<Record<string, Decision>>>({})
  const [tried, setTried] = useState(false)
  const send = async (reason: string | undefined) => {
    for (const { decision } of choices) {
      const keys = steps.map(({ key }) => key).filter((key) => chosen[key] === decision)
      if (keys.length > 0) await api.decideRepeat(run.id, { steps: keys, decision, reason })
    }
  }
  const decide = useCommand(send, "Decision recorded", onClose)
  const submit = (form: HTMLFormElement) =>
    steps.every(({ key }) => chosen[key]) ? decide.mutate(reasonIn(form) || undefined) : setTried(true)
  return (
    <CommandDialog
      wide
      title="Should it run again?"
      description="What this step does cannot be undone. Compare it with the earlier call before you choose."
      confirm="Record the decision"
      command={decide}
      onSubmit={submit}
      onClose={onClose}
    >
      {steps.map((step) => (
        <StepChoice
          key={step.key}
          step={step}
          chosen={chosen[step.key]}
          isMissing={tried && !chosen[step.key]}
          onChoose={(decision) => setChosen({ ...chosen, [step.key]: decision })}
        />
      ))}
      <ReasonField />
    </CommandDialog>
  )
}
