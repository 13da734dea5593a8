/** A way to send notices. */
import * as Data from "effect/Data"
import type { ChannelName } from "../../store/outbox/model.ts"
import type { Notice } from "../notice.ts"

/** `message` is stored and shown, so it is made of our own words and of codes, never of what a peer or a library said. */
export class NotDelivered extends Data.TaggedError("signalbox/NotDelivered")<{
  readonly message: string
  readonly isPermanent?: boolean
  /** How long the receiver asked to be left alone. */
  readonly waitMillis?: number
}> {}

interface Envelope {
  readonly messageId: string
  readonly recipient: string | null
  readonly signal: AbortSignal
}

export interface Channel {
  readonly name: ChannelName
  /** How many deliveries may be in flight. */
  readonly concurrency: number
  /** Set if each person is sent their own copy. */
  readonly operators?: ReadonlyArray<string>
  /** Rejects with `NotDelivered`. */
  readonly send: (notice: Notice, envelope: Envelope) => Promise<void>
}

/** A code such as ECONNREFUSED in brackets, to end a sentence with. */
export const inBrackets = (code: unknown): string =>
  typeof code === "string" && /^[A-Z][A-Z\d_]{2,50}$/.test(code) ? ` (${code})` : ""
