import type { Run } from "../../../lib/api/client.ts"

/** Names the run that a command is about to reach. The page's heading names only its flow. */
export function WhichRun({ run }: { run: Run }) {
  return (
    <p className="rounded-md bg-sunken px-3 py-2 wrap-anywhere">
      <span className="mr-1 font-medium">{run.flow}</span> <code className="text-xs">{run.key ?? run.id}</code>
    </p>
  )
}
