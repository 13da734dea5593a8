/** Where a run stands, in words. */
import type { RetryingStep, Run, RunQuarantine, RunWait } from "../../api/client.ts"
import { ownFrames } from "../../host/describeError.ts"
import { errorLineOf, oneLine } from "../../plan/errorLine.ts"
import { stepFailureIn } from "../../plan/StepFailed.ts"
import { itemsAround, placeNamesIn, stepPathOf } from "../../plan/stepNames.ts"
import { jsonLines, type Lines, timeOf } from "./output.ts"

const awaited = ({ reason, taskId, signal, childId, subject, message }: RunWait) => {
  if (taskId !== undefined) return `an answer to task ${taskId}${subject ? ` (${subject})` : ""}`
  if (signal !== undefined) return `the signal "${signal}"`
  if (childId !== undefined) return `the run ${childId}`
  return [reason, subject && `of ${subject}`, message && `(${oneLine(message)})`].filter(Boolean).join(" ")
}

export const waitLine = (wait: RunWait): string =>
  [
    awaited(wait),
    itemsAround(wait.node).length > 0 && `at ${stepPathOf(wait.node)}`,
    wait.wakeAt !== undefined && `until ${timeOf(wait.wakeAt)}`,
    wait.needsResume && "needs a resume"
  ]
    .filter(Boolean)
    .join(", ")

const longestError = 1_000

const errorLine = ({ error, errorChain = [], outcomeOmitted }: Run | RetryingStep): string => {
  const links = errorChain.map(({ name, message }) => [name, message].filter(Boolean).join(": "))
  const hasOnlyFields = error !== undefined && errorChain.every(({ message }) => message === undefined)
  const own = hasOnlyFields ? errorLineOf(error).slice(0, longestError) : links.join(", caused by ")
  return oneLine(outcomeOmitted ?? stepFailureIn(error)?.message ?? own)
}

export const failureLine = (run: Run): string => [run.failure?.action, errorLine(run)].filter(Boolean).join(": ")

export const retryLine = (step: RetryingStep): string =>
  `${step.action} at ${timeOf(step.retryAt)}, after attempt ${step.attempt}: ${errorLine(step)}`

/** A stack would be one long line of JSON, and mostly the engine's. The user's own frames follow the error. */
export const errorLines = (error: Run["error"]): Lines => {
  if (error === undefined) return []
  const frames = new Set<string>()
  const withoutStacks = (key: string, value: unknown) => {
    // A typed error may have a field of that name.
    if (key !== "stack" || typeof value !== "string" || !/^\s+at /m.test(value)) return value
    for (const frame of ownFrames(value)) frames.add(frame)
    return undefined
  }
  return [...jsonLines(JSON.parse(JSON.stringify(error, withoutStacks))), ...frames]
}

const causeLine = ({ cause, message, through, actor }: RunQuarantine["causes"][number]) =>
  `${through === undefined ? cause : `held by ${actor} through the run ${through}`}: ${oneLine(message)}`

const mostNamed = 3

export const statusLine = (run: Run): string => {
  const more = run.waitCount > mostNamed ? [`${run.waitCount - mostNamed} more`] : []
  const details: Partial<Record<Run["status"], string>> = {
    suspended: `waits for ${[...run.waits.slice(0, mostNamed).map(waitLine), ...more].join("; ")}`,
    quarantined: run.quarantine?.causes.map(causeLine).join("; "),
    failed: failureLine(run)
  }
  const isCancelling = run.cancelRequestedAt !== undefined && run.finishedAt === undefined
  const detail = isCancelling ? "being cancelled" : details[run.status]
  return [
    run.status,
    run.undoing && `undoing its work before it ends as ${run.undoing.endsAs}`,
    detail,
    run.owedRollbacks && "and a rollback did not run"
  ]
    .filter(Boolean)
    .join(", ")
}

/** An action after the names of the steps that its node is in, as in `refund › paid: pay`. */
export const withStepPath = (nodeId: string, action: string): string => underStepNames(placeNamesIn(nodeId), action)

export const underStepNames = (names: ReadonlyArray<string> | undefined, action: string): string =>
  names?.length ? `${names.join(" › ")}: ${action}` : action
