import { useState } from "react"
import type { RunUndo } from "../../../lib/api/client.ts"
import { api } from "../../data/api.ts"
import { undoName } from "../undoWords.ts"
import type { CommandProps } from "./CommandDialog.tsx"
import { DealtWithDialog } from "./DealtWithDialog.tsx"

export function SkipUndoDialog({ run, undo: current, onClose }: CommandProps & { undo: RunUndo }) {
  // It stays about the undo that it was opened for, even if someone else moves the run on meanwhile.
  const [undo] = useState(current)
  return (
    <DealtWithDialog
      run={run}
      title={`Is ${undoName(undo)} dealt with?`}
      description="This undoes nothing. It records that you have undone the step yourself, or that it needs no undoing. The run then goes on with its other undos."
      record={(note) => api.skipUndo(run.id, undo.id!, note)}
      onClose={onClose}
    />
  )
}
