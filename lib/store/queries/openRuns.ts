/**
 * What a check before a deploy reads. It names only columns of the first migration, because the database may not have
 * the newer code's migrations yet.
 */
import type { PrismaClient } from "../database/Database.ts"
import { hasEnded, runStatuses } from "../entries.ts"
import { parseEntry } from "../records.ts"
import { raw, selectRows, sql } from "../sql/index.ts"

/** A run that is being cancelled ends without its code. */
const isOpen = { status: { in: runStatuses.filter((status) => !hasEnded(status)) }, cancelRequestedAt: null }

export const openRunNos = async (client: PrismaClient): Promise<ReadonlyArray<number>> =>
  (await client.run.findMany({ where: isOpen, select: { no: true } })).map(({ no }) => no).toSorted((a, b) => a - b)

/** Gives nothing if the run has ended meanwhile. */
export const findOpenRun = (client: PrismaClient, no: number) =>
  client.run.findFirst({
    where: { no, ...isOpen },
    select: { no: true, id: true, flow: true, round: true, status: true }
  })

/** The payloads of a flow's latest runs, as JSON text. */
export const latestPayloads = async (client: PrismaClient, flow: string, take: number) => {
  const runs = await client.run.findMany({ where: { flow }, orderBy: { no: "desc" }, take, select: { no: true } })
  const where = { runNo: { in: runs.map(({ no }) => no) }, round: 0, seq: 0 }
  return (await client.entry.findMany({ where, select: { input: true } })).flatMap(({ input }) => input ?? [])
}

/** Each flow and payload that the round of some open run has, with one such run. A damaged record is left out. */
export const openPayloads = async (client: PrismaClient) => {
  const rows = await selectRows<{ no: number; data: string; input: string }>(
    client,
    ["no", "data", "input"],
    sql`SELECT MIN(r."no") AS "no", e."data", e."input"
      FROM "Run" r JOIN "Entry" e ON e."runNo" = r."no" AND e."round" = r."round" AND e."seq" = 0
      WHERE r."status" IN (${raw(isOpen.status.in.map((status) => `'${status}'`).join(", "))}) AND r."cancelRequestedAt" IS NULL
      GROUP BY e."data", e."input"`
  )
  return rows.flatMap(({ no, data, input }) => {
    try {
      return [{ no, flow: parseEntry("round", data).flow, payload: input }]
    } catch {
      return []
    }
  })
}
