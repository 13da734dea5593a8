import { useQuery } from "@tanstack/react-query"
import { CircleX } from "lucide-react"
import type { Run } from "../../../lib/api/client.ts"
import { queries } from "../../data/queries.ts"
import { Notice } from "../../ui/Notice.tsx"
import { errorSummary } from "../outcome.ts"
import { ShowStep } from "./ShowStep.tsx"

export function FailureNotice({ run }: { run: Run }) {
  const nodes = useQuery(queries.graph(run.id, run.rounds - 1)).data?.nodes ?? []
  // A failure that was caught has a parent that succeeded, so follow failed nodes down from the root.
  let failed: string | undefined
  for (const node of nodes.toReversed()) if (node.parent === failed && node.state === "failed") failed = node.id
  const title = run.errorKind === "defect" ? "The run met an error that its flow does not expect" : "The run failed"
  return (
    <Notice tone="bad" icon={CircleX} title={title} action={<ShowStep run={run} node={failed} />}>
      <p>{errorSummary(run)}</p>
    </Notice>
  )
}
