/** The record of bulk commands, and of what became of each run. */
import { audit, type Stamp } from "../commands/audit.ts"
import type { Bulk } from "../generated/sqlite/client.ts"
import { atomically, query } from "./query.ts"
import { execute, integer, sql, tableOf, texts } from "./sql.ts"

export type { Bulk as BulkRow }

export const createBulk = (data: Pick<Bulk, "action" | "actor" | "createdAt">) =>
  query((client) => client.bulk.create({ data: { ...data, state: "selecting" } }))

export const findBulk = (id: number) => query((client) => client.bulk.findUnique({ where: { id } }))

/** Changes a command that has not ended, or all such. */
export const moveBulk = (id: number | undefined, data: { state: string; finishedAt?: number }) =>
  atomically((client) => client.bulk.updateMany({ where: { id, finishedAt: null }, data }))

/** Audits a request to stop a command that has not ended. */
export const noteStop = (id: number, stamp: Stamp) =>
  atomically(async (client) => {
    if (await client.bulk.count({ where: { id, finishedAt: null } }))
      await audit(client, stamp, "stop_bulk", null, { bulk: id })
  })

export const addItems = (id: number, runIds: ReadonlyArray<string>) =>
  atomically(async (client) => {
    const { total } = await client.bulk.update({ where: { id }, data: { total: { increment: runIds.length } } })
    await execute(
      client,
      sql`INSERT INTO "BulkItem" ("bulkId", "position", "runId", outcome)
        SELECT ${integer(id)}, ${integer(total - runIds.length + 1)} + place, value, 'pending' FROM ${texts(runIds)} AS added`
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
