/** Shows a run's undos, and skips the one that holds it. */
import type { RunUndos, UndoName } from "../../api/client.ts"
import { misuse } from "./exit.ts"
import type { Lines } from "./output.ts"
import type { Act } from "./perform.ts"
import { printSteered } from "./steer.ts"
import { table } from "./table.ts"

export const undoRow = ({ action, undoAction }: UndoName) => [undoAction ?? "An undo", action && `undoes ${action}`]

export const undoLines = ({ items, earlier, hasMore }: RunUndos): Lines => [
  ...(earlier > 0 ? [`${earlier} earlier`] : []),
  ...table(
    items.map((undo) => [
      ...undoRow(undo),
      undo.skippedBy === undefined ? undo.state : `skipped by ${undo.skippedBy}`,
      undo.id === undefined ? "" : `id ${undo.id}`
    ])
  ),
  ...(hasMore ? ["and more"] : [])
]

/** The step must be named, so that a command which is given twice does not skip the next undo too. */
export const skipUndo: Act<{ readonly id: string; readonly step: string; readonly note: string }> = async (
  session,
  { id, step, note }
) => {
  const undo = (await session.client.getRun(id)).undoing?.current
  if (undo && ![undo.action, undo.undoAction, String(undo.id)].includes(step)) {
    throw misuse(
      `The run has come to the undo of "${undo.action ?? undo.undoAction}", with the id ${undo.id}. Nothing was done.`
    )
  }
  // With no undo in hand, the server says why it refuses.
  printSteered(session, "Recorded.", await session.client.skipUndo(id, undo?.id ?? 0, note))
}
