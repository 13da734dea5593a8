/** Where a run stands, in words. */
import { stepPathOf } from "../../plan/stepNames.ts"
import * as Predicate from "effect/Predicate"
import type { Run, RunQuarantine, RunWait } from "../../api/client.ts"
import { ownFrames } from "../../host/describeError.ts"
import { jsonLines, type Lines, timeOf } from "./output.ts"

const awaited = ({ reason, taskId, signal, childId, subject, message }: RunWait) => {
  if (taskId !== undefined) return `an answer to task ${taskId}${subject ? ` (${subject})` : ""}`
  if (signal !== undefined) return `the signal "${signal}"`
  if (childId !== undefined) return `the run ${childId}`
  return [reason, subject && `of ${subject}`, message && `(${message})`].filter(Boolean).join(" ")
}

export const waitLine = (wait: RunWait): string =>
  [awaited(wait), wait.wakeAt !== undefined && `until ${timeOf(wait.wakeAt)}`, wait.needsResume && "needs a resume"]
    .filter(Boolean)
    .join(", ")

const errorLine = ({ errorChain = [], outcomeOmitted }: Run): string =>
  outcomeOmitted ??
  errorChain.map(({ name, message }) => [name, message].filter(Boolean).join(": ")).join(", caused by ")

/** A stack would be one long line of JSON, and mostly the engine's. */
export const errorLines = (error: Run["error"]): Lines => {
  if (error === undefined) return []
  if (!Predicate.hasProperty(error, "stack") || typeof error.stack !== "string") return jsonLines(error)
  const { stack, ...rest } = error as { readonly stack: string }
  // A typed error may have a field of that name.
  if (!/^\s+at /m.test(stack)) return jsonLines(error)
  return [...jsonLines(rest), ...ownFrames(stack)]
}

const causeLine = ({ cause, message, through, actor }: RunQuarantine["causes"][number]) =>
  `${through === undefined ? cause : `held by ${actor} through the run ${through}`}: ${message}`

const mostNamed = 3

export const statusLine = (run: Run): string => {
  const more = run.waitCount > mostNamed ? [`${run.waitCount - mostNamed} more`] : []
  const details: Partial<Record<Run["status"], string>> = {
    suspended: `waits for ${[...run.waits.slice(0, mostNamed).map(waitLine), ...more].join("; ")}`,
    quarantined: run.quarantine?.causes.map(causeLine).join("; "),
    failed: [run.failure?.action, errorLine(run)].filter(Boolean).join(": ")
  }
  const isCancelling = run.cancelRequestedAt !== undefined && run.finishedAt === undefined
  const detail = isCancelling ? "being cancelled" : details[run.status]
  return [run.status, detail, run.owedRollbacks && "and a rollback did not run"].filter(Boolean).join(", ")
}

/** An action after the names of the steps that its node is in, as in `refund › paid: pay`. */
export const withStepPath = (nodeId: string, action: string): string => {
  const path = stepPathOf(nodeId)
  return path === undefined ? action : `${path}: ${action}`
}
