import { useState } from "react"
import type { Decision, UnknownStep } from "../../../lib/api/client.ts"
import { api } from "../../data/api.ts"
import type { Shape } from "../../form/shape.ts"
import { useValueForm } from "../../form/useValueForm.ts"
import { ValueFields } from "../../form/ValueFields.tsx"
import { hasEnded } from "../../runs/status.ts"
import { actionName } from "../../text/words.ts"
import { Choices } from "../../ui/Choices.tsx"
import { Field } from "../../ui/Field.tsx"
import { CommandDialog, type CommandProps } from "./CommandDialog.tsx"
import { ReasonField, reasonIn } from "./ReasonField.tsx"
import { useCommand } from "./useCommand.ts"

const whileOpen = [
  { decision: "happened", label: "It took effect. Go on with its result." },
  { decision: "did_not_happen", label: "It did not take effect. Run it now." },
  { decision: "fail", label: "Do not run it. Fail the step." }
] as const

/** A run that has ended goes no further, so the verdict only completes its record. */
const afterTheEnd = [
  { decision: "happened", label: "It took effect." },
  { decision: "did_not_happen", label: "It did not take effect." }
] as const

const resultShape: Shape = { kind: "json", description: "What the step would have returned, or null for nothing." }

export function DecideDialog({ run, step, onClose }: CommandProps & { step: UnknownStep }) {
  const [chosen, setChosen] = useState(-1)
  const [tried, setTried] = useState(false)
  const result = useValueForm(resultShape)
  const decide = useCommand((verdict: Decision) => api.decide(run.id, step.key, verdict), "Decision recorded", onClose)
  const verdicts = hasEnded(run) ? afterTheEnd : whileOpen
  const decision = verdicts[chosen]?.decision
  const submit = (form: HTMLFormElement) => {
    const reason = reasonIn(form) || undefined
    if (decision === undefined) return setTried(true)
    if (decision !== "happened") return decide.mutate({ decision, reason })
    const value = result.take(form)
    if (value !== undefined) decide.mutate({ decision, result: value, reason })
  }
  return (
    <CommandDialog
      title="Say what happened"
      description={`“${actionName(step.action)}” cannot be undone, so check before you choose.`}
      confirm="Record the decision"
      command={decide}
      onSubmit={submit}
      onClose={onClose}
    >
      <Field label="Outcome" error={tried && !decision ? "Choose one." : undefined}>
        {(control) => (
          <Choices {...control} labels={verdicts.map(({ label }) => label)} chosen={chosen} onChoose={setChosen} />
        )}
      </Field>
      {decision === "happened" && <ValueFields form={result} label="Result as JSON" />}
      <ReasonField />
    </CommandDialog>
  )
}
