/** The stored forms of the outbox. */
import type { QuarantineCause } from "../entries.ts"

export type { Delivery as DeliveryRow } from "../generated/sqlite/client.ts"

export const channelNames = ["webhook", "slack", "mail"] as const
export type ChannelName = (typeof channelNames)[number]

export type NoticeKind =
  | "question.opened"
  | "question.reassigned"
  | "question.deadline_near"
  | "run.failed"
  | "run.quarantined"
  | "run.rollback_owed"

/** What may have changed by the time that a notice is sent. */
export interface NoticeDetail {
  readonly assignees?: ReadonlyArray<string>
  readonly cause?: QuarantineCause
  /** Who quarantined the run, and why. */
  readonly by?: string | undefined
  readonly reason?: string | undefined
}

/** In the order of a list. A mail that is `split` among its recipients is not listed. */
export const deliveryStates = ["failed", "retrying", "waiting", "delivered", "dropped"] as const
export type DeliveryState = (typeof deliveryStates)[number]

/** What the write path is given while notifications are on. */
export interface Outbox {
  readonly channels: ReadonlyArray<ChannelName>
  /** How long before its deadline a question is brought up again. */
  readonly remindMillis: number
  /** Called after each commit that added a notice. */
  readonly onNotices: () => void
}
