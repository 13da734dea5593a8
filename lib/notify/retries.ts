/** When a delivery that failed is tried again. */
import type { DeliveryRow } from "../store/outbox/model.ts"
import type { Progress } from "../store/outbox/sending.ts"
import type { NotDelivered } from "./channels/Channel.ts"

const firstDelayMillis = 10_000
const longestDelayMillis = 3_600_000
const giveUpHours = 24

export const afterFailure = (row: DeliveryRow, failure: NotDelivered, now: number): Progress => {
  const { message, isPermanent, waitMillis = 0 } = failure
  const failingSince = row.failingSince ?? now
  const tried = { attempts: row.attempts + 1, triedAt: now, failingSince }
  if (isPermanent || now - failingSince >= giveUpHours * 3_600_000) {
    const problem = isPermanent ? message : `${message} Given up after ${giveUpHours} hours.`
    return { ...tried, state: "failed", problem, dueAt: null, settledAt: now }
  }
  const delay = Math.min(Math.max(firstDelayMillis * 2 ** row.attempts, waitMillis), longestDelayMillis)
  return { ...tried, state: "retrying", problem: message, dueAt: now + delay }
}
