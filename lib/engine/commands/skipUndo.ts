/** Records that a person has dealt with an undo by hand, and lets its run go on with the rest. The reason says how. */
import { skipUndo } from "../../store/commands/skipUndo.ts"
import { type By, transact, type WriteParts } from "./transact.ts"

export const makeSkipUndo =
  (parts: WriteParts) => (runId: string, round: number, by: By & { readonly reason: string }) =>
    transact(parts, by, (stamp) => skipUndo(runId, round, stamp))
