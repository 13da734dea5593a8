import { type Ref, useImperativeHandle, useMemo, useRef, useState } from "react"
import type { Decision, DecisionPreview, Json, UnknownStep } from "../../../lib/api/client.ts"
import { api, hasStatus } from "../../data/api.ts"
import { RequestError } from "../../data/RequestError.tsx"
import { type Shape, shapeOf } from "../../form/shape.ts"
import { useValueForm } from "../../form/useValueForm.ts"
import { ValueTabs } from "../../form/ValueFields.tsx"
import { hasEnded } from "../../runs/status.ts"
import { actionName } from "../../text/words.ts"
import { Choices } from "../../ui/Choices.tsx"
import { Field } from "../../ui/Field.tsx"
import { Skeleton } from "../../ui/Skeleton.tsx"
import { usePreview } from "../preview/usePreview.ts"
import { errorSummary } from "../outcome.ts"
import { CommandDialog, type CommandProps } from "./CommandDialog.tsx"
import { ReasonField, reasonIn } from "./ReasonField.tsx"
import { StepToLookUp } from "./StepToLookUp.tsx"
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

const anyResult: Shape = { kind: "json", description: "What the step would have returned, or null for nothing." }

type Take = (form: HTMLFormElement) => Json | undefined

/** A step that returns nothing, or always the same, needs no form. */
function ResultForm({ schema, ref }: { schema: DecisionPreview["resultSchema"]; ref: Ref<Take> }) {
  const shape = useMemo(() => (schema === undefined ? anyResult : shapeOf(schema)), [schema])
  const form = useValueForm(shape)
  useImperativeHandle(ref, () => (shape.kind === "constant" ? () => shape.value : form.take))
  return shape.kind !== "constant" && <ValueTabs form={form} label="Result" />
}

export function DecideDialog({ run, step, onClose }: CommandProps & { step: UnknownStep }) {
  const [chosen, setChosen] = useState(-1)
  const [tried, setTried] = useState(false)
  const takeResult = useRef<Take>(null)
  const preview = usePreview([run.id, step.key], (signal) => api.previewDecision(run.id, step.key, signal))
  const { state, resultSchema } = preview.data ?? {}
  const decide = useCommand((verdict: Decision) => api.decide(run.id, step.key, verdict), "Decision recorded", onClose)
  const verdicts = hasEnded(run) ? afterTheEnd : whileOpen
  const decision = verdicts[chosen]?.decision
  const submit = (form: HTMLFormElement) => {
    const tied = { reason: reasonIn(form) || undefined, state }
    const renewing = { onError: (error: Error) => hasStatus(error, 409) && void preview.refetch() }
    if (decision === undefined) return setTried(true)
    if (decision !== "happened") return decide.mutate({ decision, ...tied }, renewing)
    const result = takeResult.current!(form)
    if (result !== undefined) decide.mutate({ decision, result, ...tied }, renewing)
  }
  return (
    <CommandDialog
      wide
      title="Say what happened"
      description={`“${actionName(step.action)}” cannot be undone. Look it up in the system that it acts on before you choose.`}
      confirm="Record the decision"
      command={{ isPending: decide.isPending || preview.isFetching, error: decide.error }}
      disabled={!preview.data}
      onSubmit={submit}
      onClose={onClose}
    >
      {preview.data && (
        <StepToLookUp step={preview.data} ended={step.error === undefined ? undefined : errorSummary(step)} />
      )}
      {preview.isPending && <Skeleton rows={3} />}
      <RequestError title="Could not load the step" error={preview.error} />
      <Field label="Outcome" error={tried && !decision ? "Choose one." : undefined}>
        {(control) => (
          <Choices {...control} labels={verdicts.map(({ label }) => label)} chosen={chosen} onChoose={setChosen} />
        )}
      </Field>
      {decision === "happened" && preview.data && (
        <ResultForm key={JSON.stringify(resultSchema)} schema={resultSchema} ref={takeResult} />
      )}
      <ReasonField />
    </CommandDialog>
  )
}
