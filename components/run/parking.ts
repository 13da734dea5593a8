import type { RunWait } from "../../lib/api/client.ts"

/** Whether the wait comes from `Flow.park`. */
export const isPark = ({ needsResume, reason }: RunWait) =>
  needsResume && !["failure", "evidence", "not_registered", "no_worker"].includes(reason)

export const parksAgain = "Nothing wakes it by itself, and a resume that takes the same path parks it again."
