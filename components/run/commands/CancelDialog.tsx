import { useQuery } from "@tanstack/react-query"
import { api } from "../../data/api.ts"
import { runQueries } from "../queries.ts"
import { UndoList } from "../UndoList.tsx"
import { CommandDialog, type CommandProps } from "./CommandDialog.tsx"
import { ReasonField, reasonIn } from "./ReasonField.tsx"
import { useCommand } from "./useCommand.ts"
import { WhichRun } from "./WhichRun.tsx"

export function CancelDialog({ run, onClose }: CommandProps) {
  const cancel = useCommand((reason: string) => api.interrupt(run.id, reason || undefined), "Cancel accepted", onClose)
  const undos = useQuery(runQueries.undos(run.id)).data
  return (
    <CommandDialog
      title="Cancel this run?"
      description="This cannot be undone. Its open questions close and its child runs are cancelled too. What it has already done stays done, unless its flow undoes that."
      confirm="Cancel the run"
      danger
      command={cancel}
      onSubmit={(form) => cancel.mutate(reasonIn(form))}
      onClose={onClose}
    >
      <WhichRun run={run} />
      {!run.undoing && (
        <UndoList title="These undos then run, in this order" undos={undos?.items} hasMore={undos?.hasMore} />
      )}
      <ReasonField />
    </CommandDialog>
  )
}
