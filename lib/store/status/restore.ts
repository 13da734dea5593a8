/** For a database that is found to be a copy. This is plain SQL, since it runs before there is a client. */

/** What putting a run in quarantine sets. */
export const quarantining = `"status" = 'quarantined', "waitReason" = NULL, "wakeAt" = NULL`

/** The run has not ended, and is not being cancelled. */
export const isGoingOn = `"finishedAt" IS NULL AND "cancelRequestedAt" IS NULL`

export const quarantineOpenRuns = `UPDATE "Run" SET ${quarantining} WHERE ${isGoingOn}`

/** Moves every epoch past any that a worker may remember, and gives the driven runs an owner that counts as dead. */
export const fenceOpenRuns = `UPDATE "Run"
  SET "epoch" = "epoch" + 1000000, "owner" = CASE WHEN "owner" IS NOT NULL THEN 'restored' END
  WHERE "finishedAt" IS NULL`
