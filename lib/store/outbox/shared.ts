/** Lets a process with no notification settings write notices for the consoles of its database to send. */
import type { Transaction } from "../database/Database.ts"
import { findSetting, putSetting } from "../queries/settings.ts"
import type { Outbox } from "./model.ts"

export const noticesSetting = "notices"

type Wanted = Pick<Outbox, "channels" | "remindMillis">

const none: Wanted = { channels: [], remindMillis: 0 }

/** Each console stores its wishes as it starts, and replaces those of the one before. */
export const askForNotices = (client: Transaction, { channels, remindMillis }: Wanted = none) =>
  putSetting(client, noticesSetting, JSON.stringify({ channels, remindMillis }))

export class SharedOutbox implements Outbox {
  channels = none.channels
  remindMillis = none.remindMillis
  readonly onNotices = () => undefined

  async refresh(client: Transaction): Promise<void> {
    Object.assign(this, JSON.parse((await findSetting(client, noticesSetting)) ?? "{}"))
  }
}
