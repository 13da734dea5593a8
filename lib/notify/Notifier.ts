/** Joins the engine's outbox to the channels that are configured. */
import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import type * as Scope from "effect/Scope"
import { Database } from "../store/database/Database.ts"
import { isPostgres } from "../store/database/dialect.ts"
import type { Outbox } from "../store/outbox/model.ts"
import { askForNotices } from "../store/outbox/shared.ts"
import { followTopics } from "../store/queries/topics.ts"
import type { Channel } from "./channels/Channel.ts"
import { keepPruning, keepSending } from "./loops.ts"
import { makeService, type Notifications } from "./Notifications.ts"
import { assignedAddresses, type RecipientsOf } from "./recipients.ts"
import type { NotifySettings } from "./settings.ts"
import { stored } from "./stored.ts"

interface SendOptions {
  /** Where links lead. */
  readonly origin: string
  /** Where links to questions lead instead, if an app shows them. */
  readonly appInbox?: string | undefined
  readonly recipientsOf?: RecipientsOf | undefined
}

export interface Notifier {
  /** For the engine. Undefined while notifications are off. */
  readonly outbox: Outbox | undefined
  readonly service: Effect.Effect<Notifications["Service"], never, Database>
  /** Sends until the scope closes, which cuts off whatever is in flight. The next sender sends that again. */
  readonly send: (options: SendOptions) => Effect.Effect<void, never, Database | Scope.Scope>
}

/** A channel's libraries are loaded only if it is on. */
const loadChannels = async ({ webhook, slack, mail }: Partial<NotifySettings>): Promise<Array<Channel>> => [
  ...(webhook ? [(await import("./channels/http.ts")).webhookChannel(webhook)] : []),
  ...(slack ? [(await import("./channels/http.ts")).slackChannel(slack.url)] : []),
  ...(mail ? [(await import("./channels/mail.ts")).mailChannel(mail)] : [])
]

export const makeNotifier = Effect.fnUntraced(function* (
  settings: NotifySettings | undefined
): Effect.fn.Return<Notifier> {
  const channels = yield* Effect.promise(() => loadChannels(settings ?? {}))
  const names = channels.map(({ name }) => name)
  const senders = channels.map((channel) => ({ channel, added: Latch.makeUnsafe(false) }))
  const listeners = new Set<() => void>()
  const changed = () => listeners.forEach((listener) => queueMicrotask(listener))
  // The writer calls this before it acknowledges a commit, so the senders start on a later turn.
  const wake = () => {
    setImmediate(() => senders.forEach(({ added }) => added.openUnsafe()))
    changed()
  }
  const watch = (listener: () => void) => {
    listeners.add(listener)
    return () => void listeners.delete(listener)
  }
  const outbox = settings && { channels: names, remindMillis: settings.remindMillis, onNotices: wake }
  // Once it sends, other consoles are told too.
  let announce = changed
  const retried = () => {
    wake()
    announce()
  }
  return {
    outbox,
    service: Database.useSync(({ client }) => makeService(client, names, retried, watch)),
    send: Effect.fnUntraced(function* ({ origin, appInbox, recipientsOf = assignedAddresses }) {
      const { client } = yield* Database
      if (isPostgres(client)) yield* stored(() => askForNotices(client, outbox))
      if (!settings) return
      const tell = yield* followTopics(["deliveries"], changed)
      announce = () => tell("deliveries")
      for (const { channel, added } of senders) {
        yield* keepSending({ client, channel, origin, appInbox, recipientsOf }, added, announce)
      }
      yield* keepPruning(client, announce)
    })
  }
})
