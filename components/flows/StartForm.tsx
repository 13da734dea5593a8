import { useMutation } from "@tanstack/react-query"
import { Play, TriangleAlert, WandSparkles } from "lucide-react"
import { useRouter } from "next/navigation"
import { useState } from "react"
import type { FlowSummary, Json } from "../../lib/api/client.ts"
import { api } from "../data/api.ts"
import { RequestError } from "../data/RequestError.tsx"
import { draftOf } from "../form/draft.ts"
import { readDraft } from "../form/read.ts"
import { payloadShapeOf } from "../form/shape.ts"
import { useValueForm } from "../form/useValueForm.ts"
import { ValueTabs } from "../form/ValueFields.tsx"
import { Button, ButtonLink } from "../ui/Button.tsx"
import { Card } from "../ui/Card.tsx"
import { Disclosure } from "../ui/Disclosure.tsx"
import { Field } from "../ui/Field.tsx"
import { Input } from "../ui/Input.tsx"
import { Notice } from "../ui/Notice.tsx"
import { urls } from "../urls.ts"
import { examplePayload } from "./outline.ts"
import { PlanPanel } from "./PlanPanel.tsx"

interface Props {
  flow: FlowSummary
  /** The run whose payload fills the form, and whose secrets the server copies. */
  earlier?: { readonly id: string; readonly payload: Json }
}

export function StartForm({ flow, earlier }: Props) {
  const router = useRouter()
  const [shape] = useState(() => ({
    ...payloadShapeOf(flow.payloadSchema),
    ...(earlier && { default: earlier.payload })
  }))
  const form = useValueForm(shape)
  const [blank] = useState(() => form.draft)
  const [id, setId] = useState("")
  const [reason, setReason] = useState("")
  // One for the life of the form, so that pressing Start again after a lost reply cannot make a second run.
  const [requestId] = useState(() => crypto.getRandomValues(new Uint32Array(4)).join("-"))
  const start = useMutation({
    mutationFn: (asked: { payload: Json; id: string | undefined }) =>
      api.startRun({
        flow: flow.name,
        ...asked,
        requestId,
        secretsFrom: earlier?.id,
        reason: reason.trim() || undefined
      }),
    onSuccess: (run) => !run.existed && router.push(urls.run(run.id))
  })
  const existing = start.data?.existed ? start.data.id : undefined
  const { value, problems } = readDraft(form.shape, form.draft)
  // It is offered only while it would overwrite nothing.
  const example = !earlier && form.draft === blank ? examplePayload(shape) : undefined
  return (
    <div className="grid grid-cols-1 items-start gap-4 lg:grid-cols-[minmax(20rem,2fr)_minmax(0,3fr)]">
      <Card className="relative p-4 md:p-5">
        {example !== undefined && (
          <Button
            variant="ghost"
            icon={WandSparkles}
            className="absolute right-3"
            onClick={() => form.setDraft(draftOf(form.shape, example))}
          >
            Use an example
          </Button>
        )}
        <form
          className="space-y-5"
          onSubmit={(event) => {
            event.preventDefault()
            const payload = form.take(event.currentTarget)
            if (payload !== undefined) start.mutate({ payload, id: id || undefined })
          }}
        >
          <ValueTabs form={form} label="Payload" />
          <Disclosure label="Say why">
            <Field label="Why you start it" optional hint="Recorded in the audit log, with your name.">
              {(control) => (
                <Input
                  {...control}
                  maxLength={2_000}
                  value={reason}
                  onChange={(event) => setReason(event.target.value)}
                />
              )}
            </Field>
          </Disclosure>
          <Disclosure label="Choose the run’s id">
            <Field label="Run id" optional hint="Starting again with the same id and payload gives the same run.">
              {(control) => (
                <Input {...control} className="font-mono" value={id} onChange={(event) => setId(event.target.value)} />
              )}
            </Field>
          </Disclosure>
          {existing !== undefined && (
            <Notice
              role="alert"
              tone="waiting"
              icon={TriangleAlert}
              title="No new run was started"
              action={<ButtonLink href={urls.run(existing)}>Open that run</ButtonLink>}
            >
              <p>
                {start.variables?.id
                  ? "A run has this id already."
                  : "This flow runs once for each key, and a run has this payload’s key already."}{" "}
                To run it again, choose a new id.
              </p>
            </Notice>
          )}
          <RequestError title="The run was not started" error={start.error} />
          <Button
            type="submit"
            variant="primary"
            size="lg"
            icon={Play}
            busy={start.isPending || (start.isSuccess && existing === undefined)}
            className="max-sm:w-full"
          >
            Start run
          </Button>
        </form>
      </Card>
      <PlanPanel flow={flow.name} payload={problems.length === 0 ? value : undefined} secretsFrom={earlier?.id} />
    </div>
  )
}
