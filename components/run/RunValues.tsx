import type { Json, Run } from "../../lib/api/client.ts"
import { Section } from "../ui/Card.tsx"
import { CopyButton } from "../ui/CopyButton.tsx"
import { JsonView } from "../ui/JsonView.tsx"

function Value({ title, value, omitted }: { title: string; value: Json | undefined; omitted?: string | undefined }) {
  if (value === undefined && !omitted) return null
  const copy = <CopyButton label={`Copy the ${title.toLowerCase()}`} text={() => JSON.stringify(value, null, 2)} />
  return (
    <Section title={title} aside={!omitted && copy}>
      {omitted ? <p className="text-muted">{omitted}</p> : <JsonView value={value} />}
    </Section>
  )
}

export function RunValues({ run }: { run: Run }) {
  return (
    <>
      {run.status === "completed" && <Value title="Result" value={run.result} omitted={run.outcomeOmitted} />}
      {run.status === "failed" && <Value title="Error" value={run.error} omitted={run.outcomeOmitted} />}
      <Value title="Payload" value={run.payload} omitted={run.payloadOmitted} />
    </>
  )
}
