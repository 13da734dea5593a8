import { Ban, CircleCheck, CircleDashed, CircleX, Clock, LoaderCircle, ShieldAlert } from "lucide-react"
import type { RunStatus, RunSummary } from "../../lib/api/client.ts"
import { duration, roughly, timeLeft } from "../text/time.ts"
import { count, humanize } from "../text/words.ts"
import type { Look } from "../ui/Badge.tsx"

export const runLooks: Record<RunStatus, Look> = {
  pending: { label: "Queued", icon: CircleDashed, tone: "neutral" },
  running: { label: "Running", icon: LoaderCircle, tone: "active", spins: true },
  suspended: { label: "Waiting", icon: Clock, tone: "waiting" },
  quarantined: { label: "Quarantined", icon: ShieldAlert, tone: "held" },
  completed: { label: "Completed", icon: CircleCheck, tone: "good" },
  failed: { label: "Failed", icon: CircleX, tone: "bad" },
  cancelled: { label: "Cancelled", icon: Ban, tone: "neutral" }
}

export const hasEnded = ({ status }: RunSummary) =>
  status === "completed" || status === "failed" || status === "cancelled"

const waitPhrases = new Map([
  ["approval", "Waiting for an answer"],
  ["event", "Waiting for a signal"],
  ["timer", "Waiting for a timer"],
  ["child", "Waiting for a child run"],
  ["queue", "Waiting for a worker to take its job from a queue"],
  ["retry", "A step failed and will be tried again"],
  ["failure", "Stopped at a failed step until it is resumed"],
  ["evidence", "Stopped at a damaged record until it is resumed"],
  ["not_registered", "Waiting for its code to be loaded"]
])

/** Why and until when, such as "Waiting for an answer, 2 h left". */
export const waitSentence = (reason: string | undefined, wakeAt: number | undefined, now: number): string => {
  const phrase = reason === undefined ? "Waiting" : (waitPhrases.get(reason) ?? `Parked for “${reason}”`)
  if (wakeAt === undefined) return phrase
  return reason === "retry" && wakeAt > now
    ? `${phrase} in ${roughly(wakeAt - now)}`
    : `${phrase}, ${timeLeft(wakeAt, now)}`
}

export const faultName = (tag: string) => humanize(tag.split("/").at(-1) || tag)

const stateSentence = (run: RunSummary, now: number): string => {
  if (run.cancelRequestedAt !== undefined && !hasEnded(run)) return "Being cancelled"
  const took = duration((run.finishedAt ?? now) - run.createdAt)
  switch (run.status) {
    case "pending":
      return "About to be picked up"
    case "running":
      return `Running, begun ${roughly(now - run.createdAt)} ago`
    case "suspended":
      return waitSentence(run.waitReason, run.wakeAt, now)
    case "quarantined":
      return "Held until a person releases it"
    case "completed":
      return `Finished in ${took}`
    case "failed":
      // An error that nobody classified has the fault "unregistered", which says nothing of it.
      return `Failed after ${took}${run.fault && run.fault !== "unregistered" ? `: ${faultName(run.fault)}` : ""}`
    case "cancelled":
      return `Stopped after ${took}`
  }
}

/** Where a run stands, in one line. */
export const runSentence = (run: RunSummary, now: number): string =>
  stateSentence(run, now) + (run.unknownOutcomes > 0 ? ` · ${count(run.unknownOutcomes, "unknown outcome")}` : "")
