/** What an operator sees of the outbox, and does to it. */
import { audit, type Stamp } from "../commands/audit.ts"
import type { Transaction } from "../database/Database.ts"
import { runsByNo } from "../queries/runs.ts"
import { type ChannelName, type DeliveryRow, type DeliveryState, deliveryStates, type NoticeKind } from "./model.ts"

/** The last row of a page. */
export interface Position {
  readonly state: DeliveryState
  readonly id: number
}

export const countDeliveries = async (tx: Transaction, channel?: ChannelName) => {
  const groups = await tx.delivery.groupBy({ by: ["state"], where: { channel }, _count: true })
  const counts = deliveryStates.map((state) => [state, groups.find((group) => group.state === state)?._count ?? 0])
  return Object.fromEntries(counts) as Record<DeliveryState, number>
}

/** Up to `limit` deliveries past `after`, by state and then newest first. */
export const findDeliveries = async (tx: Transaction, limit: number, after: Position | undefined) => {
  const rows: Array<DeliveryRow> = []
  for (const state of deliveryStates.slice(after ? deliveryStates.indexOf(after.state) : 0)) {
    if (rows.length > limit) break
    const where = { state, id: { lt: state === after?.state ? after.id : undefined } }
    rows.push(...(await tx.delivery.findMany({ where, orderBy: { id: "desc" }, take: limit + 1 - rows.length })))
  }
  const page = rows.slice(0, limit)
  const found = await runsByNo(
    tx,
    page.map(({ runNo }) => runNo)
  )
  const items = page.map((row) => ({
    id: row.id,
    kind: row.kind as NoticeKind,
    channel: row.channel as ChannelName,
    recipient: row.recipient,
    runId: found.get(row.runNo)?.id ?? null,
    flow: found.get(row.runNo)?.flow ?? null,
    taskId: row.waitId,
    state: row.state as DeliveryState,
    attempts: row.attempts,
    problem: row.problem,
    createdAt: row.at,
    triedAt: row.triedAt,
    nextAttemptAt: row.dueAt
  }))
  return { items, hasMore: rows.length > limit }
}

/** Makes a delivery that has failed, for now or for good, due at once and with all of its time ahead of it. */
export const retryDelivery = (id: number, on: ReadonlyArray<string>, stamp: Stamp) => async (tx: Transaction) => {
  const row = await tx.delivery.findUnique({ where: { id } })
  const run = row && (await tx.run.findUnique({ where: { no: row.runNo } }))
  if (!row || !run) return "delivery_not_found"
  const failed = { id, state: { in: ["failed", "retrying"] } }
  if (!failed.state.in.includes(row.state)) return "delivery_not_failed"
  if (!on.includes(row.channel)) return "channel_off"
  const data = { state: "retrying", dueAt: stamp.at, failingSince: null, settledAt: null }
  // Another process may have delivered it since it was read.
  if ((await tx.delivery.updateMany({ where: failed, data })).count === 0) return "delivery_not_failed"
  await audit(tx, stamp, "retry_delivery", run.id, { delivery: id, channel: row.channel })
  return undefined
}
