/** What a principal is told of a task. */
import type { Principal } from "../../auth/Principal.ts"
import { revisionOf } from "../../flow/human/wording.ts"
import { hasEnded, type Json, type WaitDetail } from "../../store/entries.ts"
import type { QuestionRecord } from "../../store/queries/tasks.ts"
import { maskAnswer } from "../../store/secrets/answers.ts"
import { may } from "../access/permissions.ts"
import { present } from "../present.ts"
import { readWaitDetail } from "../values/stored.ts"
import { showExit } from "../values/values.ts"
import type { Directory } from "./directory.ts"
import { barTo, maySee } from "./routing.ts"

export interface Reading {
  readonly principal: Principal
  readonly directory: Directory
  readonly now: number
}

/** What only a task's own page needs. */
interface Sequel {
  readonly comment: string | null | undefined
  readonly askedAgainAs: number | undefined
}

const timedOut = (at: number | null) =>
  present({ reason: "timed_out", message: "The time to answer this question ran out.", at })

/** It takes the question as it is stored to tell which parts of an answer are passwords. */
const maskedAnswer = (detail: string | null, answer: Json) => {
  const { question, passwords } = JSON.parse(detail ?? "{}") as WaitDetail
  return maskAnswer(question?.schema, answer, passwords)
}

const closureOf = ({ wait, run }: QuestionRecord, { principal, now }: Reading, comment: Sequel["comment"]) => {
  const at = wait.settledAt
  if (wait.state === "done") {
    const { result, errorKind } = showExit({ text: wait.exit, data: "{}" })
    if (errorKind) return timedOut(at)
    const by = wait.settledBy
    const message = by === null ? "This question has been answered." : `${by} has answered this question.`
    return {
      ...present({ reason: "answered", message, at, by, comment, byCaller: by === principal.name }),
      ...(result === undefined ? {} : { answer: maskedAnswer(wait.detail, result) })
    }
  }
  const isBeforeUndos = wait.round <= (run.undoAfter ?? -1)
  if (
    run.status === "cancelled" ||
    run.cancelRequestedAt !== null ||
    (isBeforeUndos && run.undoEndsAs === "cancelled")
  ) {
    const message = "The run was cancelled, so this question needs no answer."
    return present({ reason: "run_cancelled", message, at: at ?? run.cancelRequestedAt })
  }
  if (hasEnded(run.status) || isBeforeUndos) {
    return present({ reason: "run_ended", message: "The run has ended, so this question needs no answer.", at })
  }
  // The deadline holds even while the run is not driven, as in quarantine.
  if (wait.state === "open") return wait.wakeAt !== null && wait.wakeAt <= now ? timedOut(wait.wakeAt) : undefined
  return present({ reason: "withdrawn", message: "The run went on without an answer to this question.", at })
}

/** Undefined for a wait that is no question, or that the principal may not see. A list gives no `sequel`. */
export const showTask = (record: QuestionRecord, reading: Reading, sequel?: Sequel) => {
  const { wait, run, routing, assignment } = record
  const { principal, directory } = reading
  const { question, node, reworded } = readWaitDetail(wait.detail) ?? {}
  if (question === undefined || !maySee(principal, routing, wait.settledBy)) return undefined
  const { name, kind, prompt, options, schema, attempt, maxAttempts, rejection, context } = question
  const closed = closureOf(record, reading, sequel?.comment)
  const whyNot = closed ? { code: "task_closed" as const, message: closed.message } : barTo(principal, routing)
  const readsRuns = may(principal, "read runs")
  const task = present({
    id: String(wait.id),
    runId: readsRuns ? run.id : undefined,
    node: readsRuns ? node : undefined,
    round: readsRuns ? wait.round : undefined,
    flow: run.flow,
    startedBy: record.startedBy,
    name,
    kind,
    prompt,
    promptParts: question.promptParts,
    revision: revisionOf(question),
    changed: reworded && {
      at: reworded.at,
      context: reworded.hasNewContext,
      unread: !closed && !reworded.readBy.includes(principal.name),
      refused: reworded.refused.includes(principal.name)
    },
    options,
    schema,
    attempt,
    maxAttempts,
    rejection,
    openedAt: wait.openedAt,
    deadline: wait.wakeAt,
    assignees: routing.assignees.map((assignee) => directory.describe(assignee, routing.excluded)),
    reassigned: assignment && present({ by: assignment.actor, at: assignment.at, reason: assignment.reason }),
    excludeStarter: question.excludeStarter === true,
    unanswerable: !closed && !directory.isAnswerable(routing),
    mayAnswer: whyNot === undefined,
    whyNot,
    mayReassign: !closed && may(principal, "reassign tasks"),
    askedAgainAs: sequel?.askedAgainAs?.toString(),
    closed
  })
  return { ...task, ...(sequel && context !== undefined && { context }) }
}
