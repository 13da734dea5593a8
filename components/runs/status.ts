import { Ban, CircleCheck, CircleDashed, CircleX, Clock, LoaderCircle, ShieldAlert } from "lucide-react"
import type { Run, RunStatus, RunSummary, RunWait } from "../../lib/api/client.ts"
import { duration, roughly, timeLeft } from "../text/time.ts"
import { actionName, count, humanize } from "../text/words.ts"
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
  ["retry", "A step failed and will be tried again"],
  ["failure", "Stopped at a failed step until it is resumed"],
  ["evidence", "Stopped at a damaged record until it is resumed"],
  ["queue", "Waiting for a worker"],
  ["not_registered", "Waiting for its code to be loaded"],
  ["no_worker", "Waiting for a worker that can go on with it"]
])

/** Why and until when, such as "Waiting for an answer, 2 h left". */
const waitSentence = (reason: string | undefined, wakeAt: number | undefined, now: number): string => {
  const phrase = reason === undefined ? "Waiting" : (waitPhrases.get(reason) ?? `Parked for “${reason}”`)
  if (wakeAt === undefined) return phrase
  return reason === "retry" && wakeAt > now
    ? `${phrase} in ${roughly(wakeAt - now)}`
    : `${phrase}, ${timeLeft(wakeAt, now)}`
}

/** A row has room for two names. */
const anyOf = (names: ReadonlyArray<string>) =>
  names.length > 2 ? `${names[0]} or one of ${names.length - 1} others` : names.join(" or ")

const namedWait = ({ reason, subject, signal, attempt, assignees }: RunWait): string | undefined => {
  if (signal !== undefined) return `Waiting for the signal “${signal}”`
  if (subject === undefined) return undefined
  if (assignees?.length) return `Waiting for ${anyOf(assignees)} to answer ${subject}`
  if (reason === "approval") return `Waiting for an answer to ${subject}`
  if (reason === "child") return `Waiting for a run of ${subject}`
  if (reason === "retry") return `${actionName(subject)} failed${attempt ? ` ${count(attempt, "time")}` : ""}`
  if (reason === "failure") return `${actionName(subject)} failed, and waits to be resumed`
  return reason === "not_registered" ? `Waiting for the code of ${subject} to be loaded` : undefined
}

/** `runWakesAt` is the first wake-up of any of the run's waits. */
const until = ({ reason, wakeAt, needsResume }: RunWait, runWakesAt: number | undefined, now: number): string => {
  const soon = (at: number) => (at > now ? `in ${roughly(at - now)}` : "due now")
  if (wakeAt !== undefined) return reason === "retry" ? `, next try ${soon(wakeAt)}` : `, ${timeLeft(wakeAt, now)}`
  if (["failure", "evidence", "not_registered", "no_worker"].includes(reason ?? "")) return ""
  if (runWakesAt !== undefined) return `, next wake-up ${soon(runWakesAt)}`
  if (needsResume) return " until it is resumed"
  return reason === "child" ? " to end" : ", no deadline"
}

const parkedSentence = ({ wait, waitReason, wakeAt }: RunSummary, now: number): string =>
  wait
    ? (namedWait(wait) ?? waitSentence(wait.reason, undefined, now)) + until(wait, wakeAt, now)
    : waitSentence(waitReason, wakeAt, now)

const holdPhrases = new Map([
  ["outcome_unknown", "Held until a person says whether a step took effect"],
  ["plan_changed", "Held until the flow’s code fits it again, then goes on by itself"],
  ["may_repeat", "Held until a person says whether a step may run again"],
  ["undo_failed", "Held until a person deals with an undo that failed"],
  ["evidence_corrupt", "Held at a damaged record until it is resumed"],
  ["restored", "Held until it is resumed, because it comes from a backup"],
  ["crash_loop", "Held until it is resumed, because the server failed on it"]
])

/** A list gives the first cause as `held`. A run's own page has them all in `quarantine`. */
type Told = RunSummary & Pick<Run, "quarantine">

const holdOf = ({ held, quarantine }: Told) => held ?? quarantine?.causes[0]

const heldSentence = (run: Told): string => {
  const held = holdOf(run)
  const resumed = held?.through === undefined ? "it" : `the run ${held.through}`
  return (
    holdPhrases.get(held?.cause ?? "") ??
    (held?.actor ? `Held by ${held.actor} until ${resumed} is resumed` : "Held until a person releases it")
  )
}

/** The error or the reason behind a parked run, in its author's words. */
export const runRemark = ({ status, held, wait }: RunSummary): string | undefined => {
  if (status === "quarantined") return held?.cause === "outcome_unknown" ? undefined : held?.message
  return status === "suspended" ? wait?.message : undefined
}

const stepFailures = new Map([
  ["signalbox/StepFailed/threw", "A step threw an error"],
  ["signalbox/StepFailed/timed_out", "A step timed out"]
])

export const faultName = (tag: string) => stepFailures.get(tag) ?? humanize(tag.split("/").at(-1) || tag)

/** A fault as the name of a group of runs. */
export const faultLabel = (tag: string) => (tag === "unregistered" ? "Unclassified error" : faultName(tag))

const stateSentence = (run: Told, now: number): string => {
  if (run.cancelRequestedAt !== undefined && !hasEnded(run)) return "Being cancelled"
  const took = duration((run.finishedAt ?? now) - run.createdAt)
  switch (run.status) {
    case "pending":
      return "About to be picked up"
    case "running":
      return `Running, begun ${roughly(now - run.createdAt)} ago`
    case "suspended":
      return parkedSentence(run, now)
    case "quarantined":
      return heldSentence(run)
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
export const runSentence = (run: Told, now: number): string =>
  (run.isUndoing ? "Undoing its work · " : "") +
  stateSentence(run, now) +
  (run.unknownOutcomes > 0 && holdOf(run)?.cause !== "outcome_unknown"
    ? ` · ${count(run.unknownOutcomes, "unknown outcome")}`
    : "") +
  (run.owedRollbacks ? ` · ${count(run.owedRollbacks, "rollback")} owed` : "")
