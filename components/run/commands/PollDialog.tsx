import { useQuery, useQueryClient } from "@tanstack/react-query"
import { RefreshCw } from "lucide-react"
import type { PollAnswer } from "../../../lib/api/client.ts"
import { api } from "../../data/api.ts"
import { RequestError } from "../../data/RequestError.tsx"
import { Button } from "../../ui/Button.tsx"
import { Dialog } from "../../ui/Dialog.tsx"
import { JsonView } from "../../ui/JsonView.tsx"
import { Skeleton } from "../../ui/Skeleton.tsx"
import { Moment } from "../../ui/Time.tsx"
import type { CommandProps } from "./CommandDialog.tsx"

const meaningOf = ({ answer, errorKind }: PollAnswer) => {
  if (answer === "None") return "The run is under way, and has no outcome yet."
  if (answer === "Suspended") return "The run is parked, and has no outcome yet."
  if (errorKind === "interrupt") return "The run has ended. It was interrupted."
  return `The run has ended with ${errorKind === "defect" ? "a defect" : errorKind ? "an error" : "its result"}.`
}

function Answer({ polled, at }: { polled: PollAnswer; at: number }) {
  const value = polled.errorKind ? polled.error : polled.result
  return (
    <figure aria-label="Answer" aria-live="polite" className="space-y-2 rounded-lg border bg-canvas px-4 py-3">
      <p className="font-mono text-base font-semibold">{polled.answer}</p>
      <p>{meaningOf(polled)}</p>
      {value !== undefined && <JsonView value={value} />}
      {polled.outcomeOmitted && <p className="text-muted">{polled.outcomeOmitted}</p>}
      <p className="text-xs text-muted">
        As of <Moment at={at} />
      </p>
    </figure>
  )
}

export function PollDialog({ run, onClose }: CommandProps) {
  const client = useQueryClient()
  const poll = useQuery({
    queryKey: ["fixed", run.id, "poll"],
    queryFn: ({ signal }) => {
      void client.invalidateQueries({ predicate: ({ queryKey: [kind, id] }) => kind !== "fixed" && id === run.id })
      return api.poll(run.id, { brief: true }, signal)
    },
    staleTime: "static",
    gcTime: 0
  })
  return (
    <Dialog
      title="Poll"
      description="Refreshes this page, and shows what flow.poll answers. It changes nothing."
      onClose={onClose}
    >
      <div className="space-y-4">
        {poll.data && <Answer polled={poll.data} at={poll.dataUpdatedAt} />}
        {poll.isPending && <Skeleton rows={2} />}
        <RequestError title="Could not poll the run" error={poll.error} />
        <div className="flex justify-end">
          <Button icon={RefreshCw} onClick={() => void poll.refetch()}>
            Poll again
          </Button>
        </div>
      </div>
    </Dialog>
  )
}
