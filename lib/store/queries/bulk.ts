/** The record of bulk commands, and of what became of each run. */
import { audit, type Stamp } from "../commands/audit.ts"
import type { Bulk } from "../generated/sqlite/client.ts"
import { either, empty, execute, integer, sql, tableOf, texts } from "../sql/index.ts"
import { atomically, query } from "./query.ts"

export type { Bulk as BulkRow }

export const createBulk = (data: Pick<Bulk, "action" | "actor" | "owner" | "createdAt">) =>
  query((client) => client.bulk.create({ data: { ...data, state: "selecting" } }))

export const findBulk = (id: number) => query((client) => client.bulk.findUnique({ where: { id } }))

/** Changes a command that has not ended. */
export const moveBulk = (id: number, data: { state: string; finishedAt?: number }) =>
  atomically((client) => client.bulk.updateMany({ where: { id, finishedAt: null }, data }))

/** Ends the commands whose process has gone. `self` is this one, and on SQLite there is no other. */
export const endAbandoned = (self: string, now: number) =>
  query((client) =>
    execute(
      client,
      sql`UPDATE "Bulk" SET state = 'interrupted', "finishedAt" = ${now}
        WHERE "finishedAt" IS NULL AND "owner" IS DISTINCT FROM ${self}
        ${either(empty, sql`AND NOT EXISTS (SELECT 1 FROM "Worker" w WHERE w.id = "Bulk"."owner")`)}`
    )
  )

/** Asks whichever process has the command to stop, and audits that. */
export const askToStop = (id: number, stamp: Stamp) =>
  atomically(async (client) => {
    const { count } = await client.bulk.updateMany({ where: { id, finishedAt: null }, data: { stoppedAt: stamp.at } })
    if (count > 0) await audit(client, stamp, "stop_bulk", null, { bulk: id })
  })

export const isWanted = (id: number) =>
  query(async (client) => (await client.bulk.count({ where: { id, finishedAt: null, stoppedAt: null } })) > 0)

export const addItems = (id: number, runIds: ReadonlyArray<string>) =>
  atomically(async (client) => {
    const { total } = await client.bulk.update({ where: { id }, data: { total: { increment: runIds.length } } })
    await execute(
      client,
      sql`INSERT INTO "BulkItem" ("bulkId", "position", "runId", outcome)
        SELECT ${integer(id)}, ${integer(total - runIds.length)} + place, value, 'pending' FROM ${texts(runIds)} AS added`
    )
  })

/** Positions count from 1. */
export const findItems = (bulkId: number, after: number, take: number, outcome?: string) =>
  query((client) =>
    client.bulkItem.findMany({
      where: { bulkId, position: { gt: after }, outcome },
      orderBy: { position: "asc" },
      take
    })
  )

export interface Settled {
  readonly position: number
  readonly refusal: { readonly code: string; readonly message: string } | undefined
}

export const settleItems = (id: number, items: ReadonlyArray<Settled>) =>
  atomically(async (client) => {
    const settled = tableOf(
      { no: "bigint", result: "text", code: "text", message: "text" },
      items.map(({ position, refusal }) => ({
        no: position,
        result: refusal ? "refused" : "done",
        code: refusal?.code,
        message: refusal?.message
      }))
    )
    await execute(
      client,
      sql`UPDATE "BulkItem" SET outcome = settled.result, code = settled.code, message = settled.message
        FROM ${settled} AS settled WHERE "bulkId" = ${id} AND "position" = settled.no
          AND "position" BETWEEN ${items[0]!.position} AND ${items.at(-1)!.position}`
    )
    const refused = items.filter(({ refusal }) => refusal).length
    await client.bulk.update({
      where: { id },
      data: { done: { increment: items.length - refused }, refused: { increment: refused } }
    })
  })

/** Drops a piece of the oldest command that ended before this time. Gives whether there was one. */
export const dropOldBulk = (before: number) =>
  atomically(async (client) => {
    const old = await client.bulk.findFirst({ where: { finishedAt: { lt: before } } })
    if (old === null) return false
    const first = await client.bulkItem.findFirst({ where: { bulkId: old.id }, orderBy: { position: "asc" } })
    if (first) await client.bulkItem.deleteMany({ where: { bulkId: old.id, position: { lt: first.position + 5_000 } } })
    else await client.bulk.deleteMany({ where: { id: old.id } })
    return true
  })
