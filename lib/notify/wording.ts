/** A notice in words, for people. */
import type { QuarantineCause } from "../store/entries.ts"
import type { NoticeKind } from "../store/outbox/model.ts"
import type { Notice } from "./notice.ts"
import { line, paragraph } from "./text.ts"

export interface Wording {
  readonly title: string
  /** A prompt, or an operator's reason. */
  readonly quote: string | undefined
  readonly facts: ReadonlyArray<string>
  readonly action: string
  readonly url: string
}

const titles: Record<NoticeKind, string> = {
  "question.opened": "Answer needed",
  "question.reassigned": "Question reassigned",
  "question.deadline_near": "Answer due soon",
  "run.failed": "Run failed",
  "run.quarantined": "Run quarantined",
  "run.rollback_owed": "Rollback did not run"
}

// The engine's own account may quote a stored value, so it is not sent.
const causes: Record<QuarantineCause, string> = {
  operator: "An operator put it on hold.",
  ancestor: "An operator put a run that led to it on hold.",
  outcome_unknown: "A step that cannot be undone did not finish, and nobody knows if it took effect.",
  plan_changed:
    "The flow's code no longer fits what the run has done. It goes on by itself once code that fits is loaded.",
  may_repeat: "It was about to repeat a step that cannot be undone.",
  undo_failed: "An undo has failed, so some of the run's work has not been taken back.",
  evidence_corrupt: "Its record is damaged.",
  restored: "It comes from a backup, and may have gone further since.",
  crash_loop: "The server fails while it drives this run."
}

export const wordingOf = (
  { type, data: { url, run, question, fault, quarantine, owedRollbacks } }: Notice,
  { namesRun = true } = {}
): Wording => {
  const facts = {
    Deadline: question?.deadline?.replace(/T(\d\d:\d\d).*/, " $1 UTC"),
    "Assigned to": question?.assignees.join(", "),
    Attempt: question && question.attempt > 1 ? `${question.attempt}, as the last answer was refused` : undefined,
    Failure: fault,
    "Steps to undo by hand": owedRollbacks?.toString(),
    Cause: quarantine && causes[quarantine.cause],
    "Held by": quarantine?.by,
    Flow: run.flow,
    Run: namesRun ? run.id : undefined,
    "Started by": run.startedBy
  }
  const quote = question?.prompt ?? quarantine?.reason
  return {
    title: `${titles[type]}: ${line(question?.prompt.trim().split("\n")[0] || run.flow, 100)}`,
    quote: quote && paragraph(quote, 2_000),
    facts: Object.entries(facts).flatMap(([label, value]) => (value ? [`${label}: ${line(value)}`] : [])),
    action: question ? "Open the question" : "Open the run",
    url
  }
}

/** All but the link. Each line of the quote is marked, so that none can pass for one of ours. */
export const plainText = ({ title, quote, facts }: Wording): string =>
  [title, quote?.replace(/^/gm, "> "), facts.join("\n")].filter(Boolean).join("\n\n")
