/** A backup knows nothing of what its runs did later. Going on from it unasked would repeat those steps. */
import type { QuarantineDetail } from "../entries.ts"

const isGoingOn = `"finishedAt" IS NULL AND "cancelRequestedAt" IS NULL`

/** The statements, for either database, that put every open run in quarantine. A resume takes it from there. */
export const holding = (backup: string, actor: string, at: number) => {
  const message = `This run comes from ${backup}. Any step that it did after that will run again when it is resumed.`
  return {
    note: `INSERT INTO "Quarantine" ("runNo", "cause", "detail", "at", "actor")
      SELECT "no", 'operator', $1, $2, $3 FROM "Run" WHERE ${isGoingOn} ON CONFLICT DO NOTHING`,
    values: [JSON.stringify({ message } satisfies QuarantineDetail), at, actor],
    stop: `UPDATE "Run" SET "status" = 'quarantined', "waitReason" = NULL, "wakeAt" = NULL WHERE ${isGoingOn}`
  }
}
