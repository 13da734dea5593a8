/** What statements ask of a run's status. */
import { type Fixed, fixed, type Fragment, unindexed } from "../sql/index.ts"

/** The statuses that a run never leaves, as the right side of an `IN`. */
export const ended = "('completed', 'failed', 'cancelled')"

/** A run whose process has died this many times in a row is a suspect. An engine drives one suspect at a time. */
export const suspectAfter = 3

/** Which runs a claim is for. */
export type ClaimKind = "any" | "ordinary" | "suspect"

/** The SQL for each column that `isClaimable` reads. A statement that creates or wakes a run gives what it will hold. */
export interface Candidate {
  readonly status: Fixed
  readonly crashes: Fixed
}

/** A row of `Run` that is searched for by its status. */
export const queuedRun: Candidate = { status: `"status"`, crashes: `"crashes"` }

/** A row of `Run` that is found by its number or id, where the index of statuses would be a slower way to it. */
export const namedRun: Candidate = { ...queuedRun, status: fixed`${unindexed}"status"` }

/** The one condition under which a run may be claimed. A run that fails it is not offered to other workers either. */
export const isClaimable = ({ status, crashes }: Candidate, kind: ClaimKind): Fragment => {
  const isOfKind = {
    any: "TRUE",
    ordinary: fixed`${crashes} < ${suspectAfter}`,
    suspect: fixed`${crashes} >= ${suspectAfter}`
  }
  return fixed`(${status} = 'pending' AND ${isOfKind[kind]})`
}

/** The status of a run that may go on. One whose steps are still in flight keeps its driver, who then looks again. */
export const pendingUnlessOwned = `CASE WHEN "owner" IS NULL THEN 'pending' ELSE 'running' END`
