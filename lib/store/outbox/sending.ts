/** What a sender reads and writes. */
import type { PrismaClient } from "../database/Database.ts"
import { reassignedTo } from "../queries/assignments.ts"
import { numberAt, prepared } from "../sql/index.ts"
import { stillHeld } from "./holds.ts"
import type { ChannelName, DeliveryRow, DeliveryState } from "./model.ts"

/** When the first of a channel's deliveries that is not due yet will be. */
export const nextDue = async (client: PrismaClient, channel: ChannelName, now: number): Promise<number | undefined> =>
  (await client.delivery.findFirst({ where: { channel, dueAt: { gt: now } }, orderBy: { dueAt: "asc" } }))?.dueAt ??
  undefined

/** What a delivery is about, as it stands now. A child run counts as started by whoever started its ancestor. */
export const subjectOf = async (client: PrismaClient, { runNo, waitId }: DeliveryRow) => {
  const run = await client.run.findUnique({ where: { no: runNo } })
  let starter = run
  while (starter?.startedBy === null && starter.parentNo !== null) {
    starter = await client.run.findUnique({ where: { no: starter.parentNo } })
  }
  const wait = waitId === null ? null : await client.wait.findUnique({ where: { id: waitId } })
  return { run, wait, startedBy: starter?.startedBy ?? null, reassigned: wait && (await reassignedTo(client, wait)) }
}

export type Progress = Partial<
  Pick<DeliveryRow, "dueAt" | "attempts" | "failingSince" | "triedAt" | "problem" | "settledAt">
> & { readonly state: DeliveryState }

export const record = (client: PrismaClient, row: DeliveryRow, progress: Progress) =>
  client.delivery.updateMany({ where: stillHeld(row), data: { ...progress, heldUntil: null } })

/** Gives each recipient a delivery of their own, so that one mailbox's trouble neither delays nor repeats another's. */
export const split = (client: PrismaClient, mail: DeliveryRow, recipients: ReadonlyArray<string>, now: number) =>
  client.$transaction(async (tx) => {
    const { id, key, kind, channel, runNo, waitId, detail, at } = mail
    const { count } = await tx.delivery.updateMany({
      where: { id, state: { not: "split" } },
      data: { state: "split", dueAt: null, heldUntil: null, problem: null, settledAt: now }
    })
    if (count === 0) return
    const shared = { kind, channel, runNo, waitId, detail, at, state: "waiting", dueAt: now }
    await tx.delivery.createMany({
      data: recipients.map((recipient, position) => {
        return { ...shared, key: `${key}${position}`, messageId: crypto.randomUUID(), recipient }
      })
    })
  })

// The rows of an open question stay, since their keys are what keeps it from being announced again.
const pruneStatement = prepared`
  DELETE FROM "Delivery" WHERE "id" IN (
    SELECT d."id" FROM "Delivery" d WHERE d."settledAt" <= ?2
      AND NOT EXISTS (SELECT 1 FROM "Wait" w WHERE w."id" = d."waitId" AND w."state" = 'open')
    LIMIT ${numberAt(0)})
  RETURNING "id"`

/** Deletes up to `limit` deliveries that were settled by `cutoff`, and gives their count. */
export const prune = async (client: PrismaClient, cutoff: number, limit: number): Promise<number> =>
  (await client.$transaction((tx) => pruneStatement.query(tx, [limit], cutoff))).length

export const firstSettledAfter = async (client: PrismaClient, cutoff: number): Promise<number | null> =>
  (await client.delivery.aggregate({ where: { settledAt: { gt: cutoff } }, _min: { settledAt: true } }))._min.settledAt
