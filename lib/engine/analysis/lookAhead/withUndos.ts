/** Adds a run's undos to what a drive is foreseen to do. A run that neither fails nor is undoing has none to add. */
import type { Undoing } from "../../../store/entries.ts"
import type { Reader } from "../../../store/Reader.ts"
import { nameOfUndo } from "../../runtime/undo/UndoneRounds.ts"
import type { Run } from "../openRun.ts"
import { findUndosAhead, mostUndosListed, undosToBeOwed } from "../undosAhead.ts"
import { will } from "./likelihood.ts"
import type { Consequences } from "./model.ts"
import type { StepsAhead } from "./StepsAhead.ts"

/** The look-ahead takes an undo's round for a flow of its own. This says what its end means for the run. */
const whileUndoing = (found: Consequences, undoing: Undoing, run: Run, steps: StepsAhead | undefined): Consequences => {
  if (steps && steps.ahead.ending.fails.now === will) {
    return {
      ...found,
      outcome: "quarantined",
      cause: "undo_failed",
      message: `${nameOfUndo(undoing)} would fail again.`
    }
  }
  if (found.outcome !== "completes" && undoing.node !== undefined) return found
  const message = `The run ends as ${run.undoEndsAs} once its undos have run.`
  return { ...found, outcome: "undecided", message }
}

export const withUndos = async (
  reader: Reader,
  run: Run,
  undoing: Undoing | undefined,
  found: Consequences,
  steps: StepsAhead | undefined
): Promise<Consequences> => {
  if (!undoing && found.outcome !== "fails") return found
  const owed = await findUndosAhead(reader, run)
  const known = new Set(owed.flatMap(({ round, node }) => (round === run.round ? [node] : [])))
  const gained = steps && !undoing ? undosToBeOwed(steps.ahead, run.round).filter(({ node }) => !known.has(node)) : []
  const undos = [...gained, ...owed].slice(0, mostUndosListed)
  return { ...(undoing ? whileUndoing(found, undoing, run, steps) : found), ...(undos.length > 0 && { undos }) }
}
