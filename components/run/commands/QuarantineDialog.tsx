import { useQuery } from "@tanstack/react-query"
import type { RunFamily } from "../../../lib/api/client.ts"
import { api } from "../../data/api.ts"
import { count } from "../../text/words.ts"
import { CommandDialog, type CommandProps } from "./CommandDialog.tsx"
import { ReasonField, reasonIn } from "./ReasonField.tsx"
import { useCommand } from "./useCommand.ts"
import { WhichRun } from "./WhichRun.tsx"

const familySentence = ({ descendants, queueItems }: RunFamily) => {
  const parts = [
    descendants > 0 && `${count(descendants, "unfinished run")} that it led to`,
    queueItems > 0 && count(queueItems, "queue item")
  ].filter(Boolean)
  return parts.length > 0 ? `This also holds ${parts.join(" and ")}.` : undefined
}

export function QuarantineDialog({ run, onClose }: CommandProps) {
  const quarantine = useCommand((reason: string) => api.quarantine(run.id, reason), "Run put on hold", onClose)
  const family = useQuery({
    queryKey: ["family", run.id],
    queryFn: ({ signal }) => api.getFamily(run.id, signal),
    gcTime: 0
  })
  const alsoHeld = family.data && familySentence(family.data)
  return (
    <CommandDialog
      title="Quarantine this run?"
      description="Steps and queue items in flight finish. No other starts, in this run or in the runs that it has started, until someone resumes it. Answers and signals that arrive meanwhile are kept."
      confirm="Quarantine the run"
      command={quarantine}
      onSubmit={(form) => quarantine.mutate(reasonIn(form))}
      onClose={onClose}
    >
      <WhichRun run={run} />
      {alsoHeld && <p className="font-medium">{alsoHeld}</p>}
      <ReasonField required />
    </CommandDialog>
  )
}
