import type { RunWait } from "../../lib/api/client.ts"

/** Whether the wait comes from `Flow.park`. */
export const isPark = ({ needsResume, reason }: RunWait) =>
  needsResume && reason !== "failure" && reason !== "evidence" && reason !== "not_registered"

export const parksAgain = "Nothing wakes it by itself, and a resume that takes the same path parks it again."
