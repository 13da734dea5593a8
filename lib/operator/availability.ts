/** Which commands apply to a run now. This is advice for a page: the engine judges each command when it comes. */
import type { Principal } from "../auth/Principal.ts"
import { hasEnded } from "../store/entries.ts"
import type { QuarantineRow, RunRow } from "../store/queries/runs.ts"
import { denial } from "./access.ts"
import { present } from "./present.ts"

const endings = {
  completed: "The run has completed.",
  failed: "The run has failed.",
  cancelled: "The run was cancelled."
}

export const availableCommands = (principal: Principal, run: RunRow, quarantine: ReadonlyArray<QuarantineRow>) => {
  const causes = new Set(quarantine.map((row) => row.cause))
  const barred =
    denial(principal, "steer runs") ??
    (hasEnded(run.status) ? endings[run.status] : undefined) ??
    (run.cancelRequestedAt === null ? undefined : "The run is being cancelled.")
  const unless = (obstacle: string | false) => {
    const reason = barred ?? (obstacle || undefined)
    return present({ available: reason === undefined, reason })
  }

  const parked = run.status === "suspended" || run.status === "quarantined"
  return {
    resume: unless(
      causes.has("outcome_unknown")
        ? "Decide what happened to the step whose outcome is unknown first."
        : !parked && "The run is not waiting, so there is nothing to resume."
    ),
    interrupt: unless(false),
    quarantine: unless(causes.has("operator") && "An operator has already quarantined the run."),
    // A signal that comes before its wait is kept.
    signal: unless(false),
    decide: unless(!causes.has("outcome_unknown") && "No step is waiting for a decision.")
  }
}
