/**
 * Finds the plans that no journal names. Nothing indexes that, which would cost every run a write, so the journals are
 * read through, newest first. A run that begins to use a plan meanwhile stores it anew, and a recent plan is never deleted.
 */
import type { PrismaClient } from "../database/Database.ts"
import { parseEntry } from "../records.ts"
import { among, execute, integer, real, selectColumn, sql, texts } from "../sql/index.ts"

const plansAtOnce = 100_000
const runsAtOnce = 500
export const deletedAtOnce = 200

const isIdle = (since: number) => sql`("storedAt" IS NULL OR "storedAt" < ${real(since)})`

/** The next digests of plans that nobody has stored since this time. */
export const idlePlans = (client: PrismaClient, since: number, after: string) =>
  selectColumn<string>(
    client,
    "digest",
    sql`SELECT "digest" FROM "Plan" WHERE "digest" > ${after} AND ${isIdle(since)}
      ORDER BY "digest" LIMIT ${integer(plansAtOnce)}`
  )

/** The plans that the next runs below this number name, and the number to go on from. */
export const plansNamedBelow = async (client: PrismaClient, below: number) => {
  const nos = await selectColumn<number>(
    client,
    "no",
    sql`SELECT "no" FROM "Run" WHERE "no" < ${integer(below)} ORDER BY "no" DESC LIMIT ${integer(runsAtOnce)}`
  )
  if (nos.length === 0) return undefined
  const lowest = Math.min(...nos)
  const entries = await selectColumn<string>(
    client,
    "data",
    sql`SELECT DISTINCT "data" FROM "Entry"
      WHERE "runNo" >= ${integer(lowest)} AND "runNo" < ${integer(below)} AND "kind" = 'plan'`
  )
  return { lowest, digests: entries.map((data) => parseEntry("plan", data).digest) }
}

export const deletePlans = (client: PrismaClient, digests: ReadonlyArray<string>, since: number) =>
  execute(client, sql`DELETE FROM "Plan" WHERE "digest" IN ${among(texts(digests))} AND ${isIdle(since)}`)
