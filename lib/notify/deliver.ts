/** One attempt at one delivery, and its record. */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type { PrismaClient } from "../store/database/Database.ts"
import type { DeliveryRow } from "../store/outbox/model.ts"
import { type Progress, record, split, subjectOf } from "../store/outbox/sending.ts"
import { type Channel, NotDelivered } from "./channels/Channel.ts"
import { noticeOf } from "./notice.ts"
import { recipientsFor, type RecipientsOf } from "./recipients.ts"
import { afterFailure } from "./retries.ts"
import { stored } from "./stored.ts"

export interface Route {
  readonly client: PrismaClient
  readonly channel: Channel
  readonly origin: string
  readonly appInbox?: string | undefined
  readonly recipientsOf: RecipientsOf
}

type Outcome =
  | { readonly _tag: "sent" }
  | { readonly _tag: "dropped"; readonly reason: string }
  | { readonly _tag: "split"; readonly recipients: ReadonlyArray<string> }
  | NotDelivered

/** Well within the time for which a delivery is held. */
const timeoutSeconds = 20

const attempt = async (route: Route, row: DeliveryRow, now: number, signal: AbortSignal): Promise<Outcome> => {
  const { client, channel, recipientsOf } = route
  const { messageId, recipient } = row
  const made = noticeOf(row, await subjectOf(client, row), route, now)
  if (typeof made === "string") return { _tag: "dropped", reason: made }
  if (channel.operators) {
    const recipients = await recipientsFor(made.asked, recipientsOf, channel.operators)
    if (recipients.length === 0) {
      return new NotDelivered({ message: "Nobody who may answer this question has an address.", isPermanent: true })
    }
    if (recipient === null) return { _tag: "split", recipients }
    if (!recipients.includes(recipient)) return { _tag: "dropped", reason: "It is no longer meant for this person." }
  }
  await channel.send(made.notice, { messageId, recipient, signal })
  return { _tag: "sent" }
}

const progressOf = (row: DeliveryRow, outcome: Exclude<Outcome, { _tag: "split" }>, now: number): Progress => {
  if (outcome instanceof NotDelivered) return afterFailure(row, outcome, now)
  const settled = { dueAt: null, settledAt: now }
  return outcome._tag === "dropped"
    ? { ...settled, state: "dropped", problem: outcome.reason }
    : { ...settled, state: "delivered", problem: null, attempts: row.attempts + 1, triedAt: now }
}

export const deliver = Effect.fnUntraced(function* (route: Route, row: DeliveryRow) {
  const startedAt = yield* Clock.currentTimeMillis
  const outcome = yield* Effect.tryPromise((signal) => attempt(route, row, startedAt, signal)).pipe(
    Effect.catch(({ cause }) =>
      cause instanceof NotDelivered
        ? Effect.succeed(cause)
        : Effect.as(
            Effect.logError(`Notification ${row.id} could not be prepared`, cause),
            new NotDelivered({ message: "The message could not be prepared. The server's log says why." })
          )
    ),
    Effect.timeoutOrElse({
      duration: `${timeoutSeconds} seconds`,
      orElse: () => Effect.succeed(new NotDelivered({ message: `No answer came within ${timeoutSeconds} seconds.` }))
    })
  )
  const now = yield* Clock.currentTimeMillis
  if (outcome._tag === "split") return yield* stored(() => split(route.client, row, outcome.recipients, now))
  const progress = progressOf(row, outcome, now)
  yield* stored(() => record(route.client, row, progress))
  if (progress.state === "failed") yield* Effect.logWarning(`A ${row.channel} notification failed. ${progress.problem}`)
})
