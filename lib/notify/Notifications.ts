/** What operators can see of notifications, and do about them. Callers authorise. */
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type { By } from "../engine/commands/transact.ts"
import { Refusal } from "../engine/values/refusals.ts"
import type { PrismaClient, Transaction } from "../store/database/Database.ts"
import { countDeliveries, findDeliveries, retryDelivery } from "../store/outbox/deliveries.ts"
import { type ChannelName, channelNames, type DeliveryState, deliveryStates } from "../store/outbox/model.ts"

/** One notice on one channel, and how it has fared. */
type Delivery = Awaited<ReturnType<typeof findDeliveries>>["items"][number]

export interface DeliveryPage {
  readonly items: ReadonlyArray<Delivery>
  readonly nextCursor: string | null
  readonly total: number
  readonly counts: Readonly<Record<DeliveryState, number>>
}

export interface ChannelSummary {
  readonly name: ChannelName
  readonly on: boolean
  readonly counts: Readonly<Record<DeliveryState, number>>
}

export class Notifications extends Context.Service<
  Notifications,
  {
    /** Every channel, and whether it is on. No URL or secret is in it. */
    readonly channels: Effect.Effect<ReadonlyArray<ChannelSummary>>
    /** Failed deliveries first, then those being retried, then the rest. Within a state, the newest come first. */
    readonly deliveries: (page?: {
      readonly limit?: number | undefined
      readonly cursor?: string | undefined
    }) => Effect.Effect<DeliveryPage, Refusal>
    /** Tries a failed or retrying delivery now, and audits that. */
    readonly retry: (id: number, by: By) => Effect.Effect<void, Refusal>
    /** Calls `listener` when deliveries have changed. Returns the way to stop. */
    readonly watch: (listener: () => void) => () => void
  }
>()("signalbox/Notifications") {}

const refusals = {
  bad_cursor: ["malformed", "The cursor is not one that a list gave."],
  delivery_not_found: ["not_found", "There is no delivery with this id."],
  delivery_not_failed: ["conflict", "Only a delivery that has failed can be tried again."],
  channel_off: ["conflict", "This delivery's channel is no longer configured."]
} as const

const refuse = (code: keyof typeof refusals) =>
  new Refusal({ kind: refusals[code][0], code, message: refusals[code][1] })

const cursorPattern = new RegExp(`^(${deliveryStates.join("|")})-(\\d{1,9})$`)

export const makeService = (
  client: PrismaClient,
  on: ReadonlyArray<ChannelName>,
  wake: () => void,
  watch: Notifications["Service"]["watch"]
): Notifications["Service"] => {
  const atomically = <A>(use: (tx: Transaction) => Promise<A>) => Effect.promise(() => client.$transaction(use))
  return {
    watch,
    channels: atomically(async (tx) => {
      const channels = []
      for (const name of channelNames)
        channels.push({ name, on: on.includes(name), counts: await countDeliveries(tx, name) })
      return channels
    }),
    deliveries: ({ limit = 50, cursor } = {}) => {
      const [, state, id] = cursorPattern.exec(cursor ?? "") ?? []
      if (cursor && !state) return Effect.fail(refuse("bad_cursor"))
      const after = state ? { state: state as DeliveryState, id: Number(id) } : undefined
      return atomically(async (tx) => {
        const { items, hasMore } = await findDeliveries(tx, Math.max(1, Math.min(limit, 500)), after)
        const counts = await countDeliveries(tx)
        const total = Object.values(counts).reduce((sum, count) => sum + count)
        return { items, nextCursor: hasMore ? `${items.at(-1)!.state}-${items.at(-1)!.id}` : null, total, counts }
      })
    },
    retry: Effect.fnUntraced(function* (id, by) {
      const refusal = yield* atomically(retryDelivery(id, on, { ...by, at: yield* Clock.currentTimeMillis }))
      if (refusal) return yield* refuse(refusal)
      wake()
    }, Effect.uninterruptible)
  }
}
