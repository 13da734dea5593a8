/** Which sender has which delivery. Only on PostgreSQL can there be more than one. */
import type { Transaction } from "../database/Database.ts"
import { isPostgres } from "../database/dialect.ts"
import { integer, select, sql } from "../sql/index.ts"
import type { ChannelName, DeliveryRow } from "./model.ts"

/** Longer than an attempt can take. After it, any sender may take a delivery whose sender has died. */
export const holdMillis = 30_000

/** Up to `limit` of a channel's deliveries that are due, soonest first, which no other process will now send. */
export const takeDue = (client: Transaction, channel: ChannelName, limit: number, now: number) =>
  isPostgres(client)
    ? select<DeliveryRow>(
        client,
        sql`UPDATE "Delivery" SET "heldUntil" = ${Math.round(now) + holdMillis} WHERE id = ANY (ARRAY(
            SELECT id FROM "Delivery"
            WHERE channel = ${channel} AND "dueAt" <= ${now} AND ("heldUntil" IS NULL OR "heldUntil" <= ${now})
            ORDER BY "dueAt", id LIMIT ${integer(limit)} FOR UPDATE SKIP LOCKED))
          RETURNING *`
      )
    : client.delivery.findMany({
        where: { channel, dueAt: { lte: now } },
        orderBy: [{ dueAt: "asc" }, { id: "asc" }],
        take: limit
      })

/** Matches the delivery unless another sender has taken it since. */
export const stillHeld = ({ id, heldUntil }: DeliveryRow) => ({ id, heldUntil })

export const letGo = async (client: Transaction, row: DeliveryRow): Promise<void> => {
  if (row.heldUntil !== null) await client.delivery.updateMany({ where: stillHeld(row), data: { heldUntil: null } })
}
