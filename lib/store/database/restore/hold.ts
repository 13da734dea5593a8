/** A restored database knows nothing of what its runs did after the backup. Going on unasked would repeat those steps. */
import type Sqlite from "libsql"
import type { ClientBase } from "pg"
import type { QuarantineDetail } from "../../entries.ts"
import { isGoingOn, quarantineOpenRuns } from "../../status/restore.ts"

/** What a restore has put on hold. */
export interface Held {
  /** How the restore was noticed, as a sentence. */
  readonly evidence: string
  readonly runs: number
  readonly items: number
}

/** The row of `Setting` that says, in its value, why the database is known to be a copy. The hold deletes it. */
export const declaredSetting = "restoreDeclared"
const forgetDeclared = `DELETE FROM "Setting" WHERE "name" = '${declaredSetting}'`

/** The row of `Setting` with the time at which the last restore was noticed. */
export const restoredSetting = "restoredAt"

// The second row has every console look at access again, and so withdraw what the restore has brought back.
const noteRestore = `INSERT INTO "Setting" ("name", "value") VALUES ('${restoredSetting}', $1), ('changed_people', $1)
  ON CONFLICT ("name") DO UPDATE SET "value" = excluded."value"`

const noteCause = `INSERT INTO "Quarantine" ("runNo", "cause", "detail", "at")
  SELECT "no", 'restored', $1, $2 FROM "Run" WHERE ${isGoingOn} ON CONFLICT DO NOTHING`

// An item of a quarantined run waits for that run's resume, and an item of a DurableQueue is dropped once its run has ended.
const holdOtherItems = `UPDATE "QueueItem" SET "state" = 'held', "runNo" = NULL, "owner" = NULL, "claim" = NULL
  WHERE "state" IN ('pending', 'processing') AND substr("queue", 1, 13) <> 'DurableQueue/'
    AND NOT EXISTS (SELECT 1 FROM "Run" WHERE "Run"."no" = "QueueItem"."runNo" AND ${isGoingOn})`

const causeValues = (evidence: string, at: number) => {
  const message = `This run comes from a backup or copy of the database. ${evidence} Any step that it did after the copy was made will run again when it is resumed.`
  return [JSON.stringify({ message } satisfies QuarantineDetail), at]
}

/** Quarantines every open run, and holds the waiting items that belong to none. Call it in a transaction. */
export const holdOnSqlite = (connection: Sqlite.Database, evidence: string, at: number): Held => {
  connection.exec(forgetDeclared)
  connection.prepare(noteRestore).run([String(Math.ceil(at))])
  connection.prepare(noteCause).run(causeValues(evidence, at))
  const runs = connection.prepare(quarantineOpenRuns).run().changes
  return { evidence, runs, items: connection.prepare(holdOtherItems).run().changes }
}

/** Has the next start hold the open work. Runs are stopped at once, since version 0.1.0 would not read the declaration. */
export const declareRestore = (connection: Sqlite.Database, evidence: string, at: number): void => {
  connection
    .prepare(`INSERT OR REPLACE INTO "Setting" ("name", "value") VALUES ('${declaredSetting}', ?)`)
    .run([evidence])
  connection.prepare(noteCause).run(causeValues(evidence, at))
  connection.exec(quarantineOpenRuns)
}

/** As `holdOnSqlite`. */
export const holdOnPostgres = async (connection: ClientBase, evidence: string, at: number): Promise<Held> => {
  await connection.query(forgetDeclared)
  await connection.query(noteRestore, [String(Math.ceil(at))])
  await connection.query(noteCause, causeValues(evidence, at))
  const runs = (await connection.query(quarantineOpenRuns)).rowCount ?? 0
  return { evidence, runs, items: (await connection.query(holdOtherItems)).rowCount ?? 0 }
}
