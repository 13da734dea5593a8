/** A backup knows nothing of what its runs did later. Going on from it unasked would repeat those steps. */
import Sqlite from "libsql"
import type { QuarantineDetail } from "../entries.ts"

const isGoingOn = `"finishedAt" IS NULL AND "cancelRequestedAt" IS NULL`

/** Puts the open runs of a copy in quarantine, from which a resume takes them. */
export const holdOpenRuns = (path: string, at: number): void => {
  const taken = new Date(at).toISOString()
  const message = `This run comes from a backup taken at ${taken}. Any step that it did after that will run again when it is resumed.`
  const connection = new Sqlite(path)
  try {
    connection.exec("PRAGMA synchronous = FULL; BEGIN IMMEDIATE")
    connection
      .prepare(
        `INSERT OR IGNORE INTO "Quarantine" ("runNo", "cause", "detail", "at", "actor")
          SELECT "no", 'operator', ?, ?, 'signalbox backup' FROM "Run" WHERE ${isGoingOn}`
      )
      .run([JSON.stringify({ message } satisfies QuarantineDetail), at])
    connection.exec(
      `UPDATE "Run" SET "status" = 'quarantined', "waitReason" = NULL, "wakeAt" = NULL WHERE ${isGoingOn}; COMMIT`
    )
  } finally {
    connection.close()
  }
}
