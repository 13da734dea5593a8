import type { Run } from "../../../lib/api/client.ts"
import { api } from "../../data/api.ts"
import { isPark } from "../parking.ts"
import { CommandDialog, type CommandProps } from "./CommandDialog.tsx"
import { ReasonField, reasonIn } from "./ReasonField.tsx"
import { useCommand } from "./useCommand.ts"
import { WhichRun } from "./WhichRun.tsx"

const consequence = ({ waits, status }: Run) => {
  if (waits.some(({ reason }) => reason === "failure")) return "The step that failed gets a new attempt."
  if (waits.some(isPark)) return "Its flow parked it, so if it takes the same path it parks again."
  if (status === "quarantined") return "It leaves quarantine and goes on from where it stopped."
  return "It checks again what it waits for, and keeps waiting if that has not come."
}

export function ResumeDialog({ run, onClose }: CommandProps) {
  const resume = useCommand((reason: string) => api.resume(run.id, reason || undefined), "Run resumed", onClose)
  return (
    <CommandDialog
      title="Resume this run?"
      description={`${consequence(run)} Steps that are done do not run again.`}
      confirm="Resume the run"
      command={resume}
      onSubmit={(form) => resume.mutate(reasonIn(form))}
      onClose={onClose}
    >
      <WhichRun run={run} />
      <ReasonField />
    </CommandDialog>
  )
}
