/** Undos, in words. */
import type { UndoName } from "../../lib/api/client.ts"
import { actionName, figure } from "../text/words.ts"

const quoted = (tag: string) => `“${actionName(tag)}”`

/** To go in the middle of a sentence. */
export const undoName = ({ action, undoAction }: UndoName): string => {
  if (action !== undefined) return `the undo of ${quoted(action)}`
  return undoAction === undefined ? "an undo" : `the undo ${quoted(undoAction)}`
}

/** One line for each different undo, in the order in which they run. */
export const undoLines = (undos: ReadonlyArray<UndoName>): ReadonlyArray<string> => {
  const counts = new Map<string, number>()
  for (const { action, undoAction } of undos) {
    const line = `${actionName(undoAction ?? "undo")}${action === undefined ? "" : `, to undo ${quoted(action)}`}`
    counts.set(line, (counts.get(line) ?? 0) + 1)
  }
  return [...counts].map(([line, times]) => (times > 1 ? `${line} (${figure(times)} times)` : line))
}
