/** Says what each kind of stored row means, as an event of a run's history. */
import type { EventEntry, EventWait } from "../../store/queries/events.ts"
import type { QuarantineRow, RunRow } from "../../store/queries/runs.ts"
import { errorLine } from "../values/errors.ts"
import type { NodeNamer } from "../graph/plans.ts"
import { present } from "../present.ts"
import {
  readAttempt,
  readAudit,
  readItemFailure,
  readLoopEntry,
  readLostCleanups,
  readOpening,
  readQuarantine
} from "../values/stored.ts"
import { showExit } from "../values/values.ts"
import { describeWait } from "../run/waits.ts"

const stepKinds = {
  started: "step_started",
  suspended: "step_waiting",
  unknown: "step_unknown",
  cleared: "step_cleared"
} as const
const endKinds = { completed: "run_completed", failed: "run_failed", cancelled: "run_cancelled" } as const

const named = <Kinds extends object>(kinds: Kinds, name: string) =>
  Object.hasOwn(kinds, name) ? kinds[name as keyof Kinds] : ("damaged" as const)

export const entryEvent = (run: RunRow, row: EventEntry, nodeOf: NodeNamer) => {
  const { round, seq, kind, at, data, exit } = row
  const base = { id: `entry-${round}-${seq}`, at, round }
  const message = errorLine(showExit({ text: exit, data }))
  if (kind === "round") {
    const { flow: subject, undoing } = readOpening(data) ?? {}
    if (undoing?.ending) return present({ ...base, kind: "undoing_started", reason: undoing.ending.status, message })
    if (undoing) return present({ ...base, kind: "undo_started", subject: undoing.action })
    return round === 0
      ? present({ ...base, kind: "run_started", subject, actor: run.startedBy })
      : present({ ...base, kind: "round_started", subject })
  }
  if (kind === "end")
    return present({ ...base, kind: named(endKinds, run.status), message, durationMs: at - run.createdAt })
  if (kind === "cleanup_lost") {
    const subject = readLostCleanups(data)
      ?.steps.map((step) => step.action)
      .join(", ")
    return present({ ...base, kind: "cleanup_lost", subject })
  }
  const loop = kind === "loop" ? readLoopEntry(data) : undefined
  if (loop) return present({ ...base, kind: "loop_started", node: nodeOf.ofLoop(row, loop.id), total: loop.total })
  const failure = kind === "item_failed" ? readItemFailure(data) : undefined
  if (failure) {
    return present({ ...base, kind: "item_failed", node: nodeOf.ofItem(row, failure.index), message: failure.message })
  }
  const step = readAttempt(data)
  if (step === undefined) return present({ ...base, kind: "damaged" })
  const about = {
    ...base,
    node: nodeOf.ofStep(row, step),
    subject: step.action,
    attempt: step.attempt,
    actor: step.decidedBy
  }
  if (kind !== "outcome") return present({ ...about, kind: named(stepKinds, kind) })
  const ending = { message, durationMs: at - step.startedAt, until: step.retryAt }
  return present({ ...about, ...ending, kind: step.ok ? "step_succeeded" : "step_failed" })
}

/** What a wait's events and its span have in common. */
export const waitFacts = (wait: EventWait) => {
  const { node, signal, subject, attempt } = describeWait(wait)
  return { round: wait.round, node, subject: subject ?? signal, attempt, reason: wait.reason, childId: wait.childId }
}

export const waitOpenedEvent = (wait: EventWait) => {
  const { taskId, message } = describeWait(wait)
  const opening = { id: `opened-${wait.id}`, at: wait.openedAt!, kind: "wait_opened", until: wait.wakeAt } as const
  return present({ ...waitFacts(wait), ...opening, taskId, message })
}

export const waitEndedEvent = (wait: EventWait) =>
  present({
    ...waitFacts(wait),
    id: `ended-${wait.id}`,
    at: wait.settledAt!,
    kind: wait.state === "done" ? "wait_ended" : "wait_withdrawn",
    taskId: describeWait(wait).taskId,
    actor: wait.settledBy,
    durationMs: Math.max(0, wait.settledAt! - (wait.openedAt ?? wait.settledAt!))
  })

interface AuditRow {
  readonly id: number
  readonly at: number
  readonly actor: string
  readonly action: string
  readonly reason: string | null
  readonly detail: string | null
}

export const commandEvent = ({ id, at, actor, action: command, reason, detail }: AuditRow) => {
  const { name, action, decision, task, attempt } = readAudit(detail) ?? {}
  const about = { subject: name ?? action, reason: decision, taskId: task?.toString(), attempt }
  return present({ id: `command-${id}`, at, kind: "command", actor, command, message: reason, ...about })
}

export const quarantineEvent = ({ cause, at, actor, detail }: QuarantineRow) => {
  const { message, steps, through } = readQuarantine(detail) ?? {}
  const holder = through === undefined ? undefined : { actor, subject: through }
  return present({
    ...holder,
    id: `held-${cause}`,
    at,
    kind: "quarantined",
    reason: cause,
    message,
    node: steps?.[0]?.node
  })
}
