import type { ReactNode } from "react"
import type { Json, Run } from "../../lib/api/client.ts"
import { Section } from "../ui/Card.tsx"
import { JsonActions, JsonView } from "../ui/JsonView.tsx"
import { ErrorView } from "./ErrorView.tsx"
import { useRunValues } from "./useRunValues.ts"

interface Props {
  title: string
  value: Json | undefined
  omitted: string | undefined
  children?: ReactNode
}

function Value({ title, value, omitted, children }: Props) {
  if (value === undefined && !omitted) return null
  return (
    <Section title={title} aside={!omitted && <JsonActions name={title.toLowerCase()} value={value} />}>
      {omitted ? <p className="text-muted">{omitted}</p> : (children ?? <JsonView value={value} />)}
    </Section>
  )
}

export function RunValues({ run }: { run: Run }) {
  const values = useRunValues(run)
  return (
    <>
      {run.status === "completed" && <Value title="Result" value={values.result} omitted={values.outcomeOmitted} />}
      {run.status === "failed" && (
        <Value title="Error" value={values.error} omitted={values.outcomeOmitted}>
          <ErrorView outcome={values} />
        </Value>
      )}
      <Value title="Payload" value={values.payload} omitted={values.payloadOmitted} />
    </>
  )
}
