/** The record of bulk commands, and of what became of each run. */
import { audit, type Stamp } from "../commands/audit.ts"
import type { Bulk } from "../generated/sqlite/client.ts"
import { atomically, each, query } from "./query.ts"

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
    await client.$executeRaw`INSERT INTO BulkItem (bulkId, position, runId, outcome)
      SELECT ${id}, ${total - runIds.length + 1} + key, value, 'pending' FROM ${each(runIds)}`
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
    const rows = items.map(({ position, refusal }) => [
      position,
      refusal ? "refused" : "done",
      refusal?.code,
      refusal?.message
    ])
    await client.$executeRaw`UPDATE BulkItem SET outcome = value ->> 1, code = value ->> 2, message = value ->> 3
      FROM (SELECT value FROM ${each(rows)} LIMIT -1) WHERE bulkId = ${id} AND position = value ->> 0
        AND position BETWEEN ${items[0]!.position} AND ${items.at(-1)!.position}`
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
    const dropped = await client.$executeRaw`DELETE FROM BulkItem
      WHERE rowid IN (SELECT rowid FROM BulkItem WHERE bulkId = ${old.id} LIMIT 5000)`
    if (dropped === 0) await client.bulk.delete({ where: { id: old.id } })
    return true
  })
