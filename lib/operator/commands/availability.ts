/** Which commands apply to a run now. This is advice for a page: the engine judges each command when it comes. */
import type { Principal } from "../../auth/Principal.ts"
import { untrustedRecord } from "../../store/commands/cancel.ts"
import { hasEnded } from "../../store/entries.ts"
import type { QuarantineRow, RunRow } from "../../store/queries/runs.ts"
import { denial } from "../access/permissions.ts"
import { present } from "../present.ts"

const endings = {
  completed: "The run has completed.",
  failed: "The run has failed.",
  cancelled: "The run was cancelled."
}

const verdict = (...obstacles: ReadonlyArray<string | false | undefined>) => {
  const reason = obstacles.find(Boolean) || undefined
  return present({ available: reason === undefined, reason })
}

export const availableCommands = (
  principal: Principal,
  run: RunRow,
  quarantine: ReadonlyArray<QuarantineRow>,
  unknownSteps: number,
  hasUndoInHand: boolean
) => {
  const causes = new Set(quarantine.map((row) => row.cause))
  const denied = denial(principal, "steer runs")
  const over = hasEnded(run.status)
    ? endings[run.status]
    : run.cancelRequestedAt !== null && "The run is being cancelled."
  const parked = run.status === "suspended" || run.status === "quarantined"
  return {
    resume: verdict(
      denied,
      over,
      causes.has("outcome_unknown") && "Decide what happened to the step whose outcome is unknown first.",
      causes.has("ancestor") && causes.size === 1 && "The run is held with a run that led to it. Resume that one.",
      !parked && "The run is not waiting, so there is nothing to resume."
    ),
    interrupt: verdict(
      denied,
      over,
      run.undoAfter !== null &&
        !untrustedRecord.some((cause) => causes.has(cause)) &&
        "The run is undoing its work, and ends when that is done."
    ),
    skipUndo: verdict(
      denied,
      over,
      !(hasUndoInHand && parked) && "No undo holds the run.",
      causes.has("outcome_unknown") && "Decide what happened to the step whose outcome is unknown first."
    ),
    quarantine: verdict(denied, over, causes.has("operator") && "An operator has already quarantined the run."),
    // A signal that comes before its wait is kept.
    signal: verdict(denied, over),
    resolveRollbacks: verdict(denied, !run.owedRollbacks && "The run owes no rollback."),
    // A decision about a run that has ended sets its record straight.
    decide: verdict(
      denied,
      unknownSteps === 0 && "No step has an unknown outcome.",
      run.owner !== null && "Steps of the run are still in flight."
    )
  }
}
