import { api } from "../../data/api.ts"
import type { CommandProps } from "./CommandDialog.tsx"
import { DealtWithDialog } from "./DealtWithDialog.tsx"

export function ResolveRollbacksDialog({ run, onClose }: CommandProps) {
  return (
    <DealtWithDialog
      run={run}
      title="Are the missed rollbacks dealt with?"
      description="This undoes nothing. It records that you have undone the steps yourself, or that they need no undoing, and takes the run off the overview."
      record={(note) => api.resolveRollbacks(run.id, note)}
      onClose={onClose}
    />
  )
}
