import { api } from "../../data/api.ts"
import { PreviewDialog } from "../preview/PreviewDialog.tsx"
import type { CommandProps } from "./CommandDialog.tsx"

export function ResumeDialog({ run, onClose }: CommandProps) {
  return (
    <PreviewDialog
      {...{ run, onClose }}
      title="Resume this run?"
      confirm="Resume the run"
      done="Run resumed"
      about="resume"
      load={(signal) => api.previewResume(run.id, signal)}
      send={(reason, state) => api.resume(run.id, reason, state)}
    />
  )
}
