/** What goes out. No payload, result, error or context is in it: those stay behind the console's sign-in. */
import type { QuarantineCause, Question, WaitDetail } from "../store/entries.ts"
import type { DeliveryRow, NoticeDetail, NoticeKind } from "../store/outbox/model.ts"
import type { subjectOf } from "../store/outbox/sending.ts"
import { maskDetail } from "../store/secrets/waits.ts"

/** The body of a webhook, and the source of every other message. */
export interface Notice {
  readonly type: NoticeKind
  readonly timestamp: string
  readonly data: {
    /** The page for the question or the run. */
    readonly url: string
    readonly run: { readonly id: string; readonly flow: string; readonly startedBy: string | null }
    readonly question?: Pick<Question, "name" | "kind" | "prompt" | "attempt"> & {
      readonly id: string
      readonly assignees: ReadonlyArray<string>
      readonly deadline: string | null
    }
    readonly fault?: string
    /** How many steps have a rollback that did not run. */
    readonly owedRollbacks?: number
    readonly quarantine?: {
      readonly cause: QuarantineCause
      readonly by?: string | undefined
      readonly reason?: string | undefined
    }
  }
}

/** An open question, as whoever finds its recipients sees it. */
export interface QuestionWait {
  /** The id of its wait, which is that of its task. */
  readonly id: number
  readonly runNo: number
  readonly question: Question
  readonly startedBy: string | null
}

type Subject = Awaited<ReturnType<typeof subjectOf>>

/** Null for a time that is too far off to be a date. */
const dateOf = (millis: number | null): string | null => (millis === null ? null : new Date(millis).toJSON())

/** The notice that a delivery carries, or the reason that it is no longer worth sending. */
export const noticeOf = (
  row: DeliveryRow,
  { run, wait, startedBy, reassigned }: Subject,
  { origin, appInbox }: { readonly origin: string; readonly appInbox?: string | undefined },
  now: number
): { readonly notice: Notice; readonly asked?: QuestionWait } | string => {
  if (!run) return "The run is no longer stored."
  const { assignees, cause, by, reason } = JSON.parse(row.detail ?? "{}") as NoticeDetail
  const head = { type: row.kind as NoticeKind, timestamp: new Date(row.at).toISOString() }
  const about = { id: run.id, flow: run.flow, startedBy }
  if (row.waitId === null) {
    const url = `${origin}/runs/${encodeURIComponent(run.id)}`
    if (head.type === "run.rollback_owed") {
      const { owedRollbacks } = run
      if (!owedRollbacks) return "The rollbacks were dealt with before this was sent."
      return { notice: { ...head, data: { url, run: about, owedRollbacks } } }
    }
    const more = cause ? { quarantine: { cause, by, reason } } : { fault: run.fault ?? "unknown" }
    return { notice: { ...head, data: { url, run: about, ...more } } }
  }

  // A wait that opened after the notice has been closed and asked anew, and has notices of its own.
  const isOpen = wait?.state === "open" && wait.openedAt! <= row.at && (wait.wakeAt ?? Infinity) > now
  const stored = isOpen ? maskDetail(JSON.parse(wait.detail ?? "{}") as WaitDetail).question : undefined
  if (!wait || !stored) return "The question closed before this was sent."
  const { name, kind, prompt, attempt } = stored
  const routed = { assignees: assignees ?? reassigned ?? stored.assignees ?? [] }
  const question = { id: String(wait.id), name, kind, prompt, attempt, ...routed, deadline: dateOf(wait.wakeAt) }
  return {
    notice: { ...head, data: { url: `${appInbox ?? `${origin}/inbox`}/${wait.id}`, run: about, question } },
    asked: { id: wait.id, runNo: run.no, question: { ...stored, ...routed }, startedBy }
  }
}
