import { useMutation } from "@tanstack/react-query"
import { Play } from "lucide-react"
import { useRouter } from "next/navigation"
import { useState } from "react"
import type { FlowSummary, Json } from "../../lib/api/client.ts"
import { api } from "../data/api.ts"
import { RequestError } from "../data/RequestError.tsx"
import { payloadShapeOf } from "../form/shape.ts"
import { useValueForm } from "../form/useValueForm.ts"
import { ValueTabs } from "../form/ValueFields.tsx"
import { Button } from "../ui/Button.tsx"
import { Card } from "../ui/Card.tsx"
import { Disclosure } from "../ui/Disclosure.tsx"
import { Field } from "../ui/Field.tsx"
import { Input } from "../ui/Input.tsx"
import { urls } from "../urls.ts"

export function StartForm({ flow }: { flow: FlowSummary }) {
  const router = useRouter()
  const [shape] = useState(() => payloadShapeOf(flow.payloadSchema))
  const form = useValueForm(shape)
  const [id, setId] = useState("")
  const start = useMutation({
    mutationFn: (payload: Json) => api.startRun({ flow: flow.name, payload, id: id || undefined }),
    onSuccess: (run) => router.push(urls.run(run.id))
  })
  return (
    <Card className="p-4 md:p-5">
      <form
        className="space-y-5"
        onSubmit={(event) => {
          event.preventDefault()
          const payload = form.take(event.currentTarget)
          if (payload !== undefined) start.mutate(payload)
        }}
      >
        <ValueTabs form={form} label="Payload" />
        <Disclosure label="Choose the run’s id">
          <Field label="Run id" optional hint="Starting again with the same id and payload opens the same run.">
            {(control) => (
              <Input {...control} className="font-mono" value={id} onChange={(event) => setId(event.target.value)} />
            )}
          </Field>
        </Disclosure>
        <RequestError title="The run was not started" error={start.error} />
        <Button
          type="submit"
          variant="primary"
          size="lg"
          icon={Play}
          busy={start.isPending || start.isSuccess}
          className="max-sm:w-full"
        >
          Start run
        </Button>
      </form>
    </Card>
  )
}
