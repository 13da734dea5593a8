/** Each event of a run as a sentence. */
import { Ban, CircleCheck, CircleHelp, CircleSlash, CircleX, Clock, FileWarning } from "lucide-react"
import { type LucideIcon, Play, Repeat, ShieldAlert, Undo2, UserRound } from "lucide-react"
import type { EventKind, RunEvent } from "../../../lib/api/client.ts"
import { stepKindOf } from "../../../lib/plan/stepKind.ts"
import { itemsAround, placeNamesIn } from "../../../lib/plan/stepNames.ts"
import { actionName, count, humanize, sentence } from "../../text/words.ts"
import type { Tone } from "../../ui/tone.ts"
import { undoName } from "../undoWords.ts"
import { awaitedThing } from "../waitWords.ts"

const step = ({ subject }: RunEvent) => (subject === undefined ? "A step" : `“${actionName(subject)}”`)
const onAttempt = ({ attempt = 1 }: RunEvent) => (attempt > 1 ? ` on attempt ${attempt}` : "")

const verdicts: Partial<Record<string, string>> = {
  happened: "took effect",
  did_not_happen: "did not take effect",
  fail: "counts as failed"
}

const describeCommand = (event: RunEvent) => {
  const { command = "command", subject, reason = "" } = event
  const phrases: Partial<Record<string, string>> = {
    resume: "resumed the run",
    auto_resume: "lifted the hold by itself, because the code fits the run again",
    cancel: "cancelled the run",
    quarantine: "quarantined the run",
    resolve_rollbacks: "recorded that the missed rollbacks are dealt with",
    skip_undo: `recorded that ${undoName({ action: subject })} is dealt with by hand`,
    adopt: "moved the run to the new plan",
    signal: subject ? `sent the signal “${subject}”` : "sent a signal",
    answer: subject ? `answered “${humanize(subject)}”` : "answered a question",
    reassign: subject ? `reassigned “${humanize(subject)}”` : "reassigned a question",
    retry_delivery: "had a notification sent again",
    retry_now: `had ${subject ? step(event) : "a step"} tried again at once`,
    retry_from: `retried the run from ${subject ? step(event) : "where it failed"}, as a new run`,
    start_retry: `started this run, to retry another from ${subject ? step(event) : "where it failed"}`,
    wake_now: "ended a timer early",
    decide_repeat:
      reason === "reuse" ? `gave ${step(event)} the result of its earlier call` : `let ${step(event)} run again`,
    decide: `said that ${step(event)} ${verdicts[reason] ?? "is settled"}`
  }
  return phrases[command] ?? `gave the command “${command}”`
}

type Telling = readonly [icon: LucideIcon, tone: Tone, words: (event: RunEvent) => string]

const tellings: Record<EventKind, Telling> = {
  run_started: [Play, "neutral", ({ actor }) => (actor ? "started the run" : "The run started")],
  round_started: [Repeat, "neutral", (event) => `Round ${(event.round ?? 0) + 1} began with ${step(event)}`],
  undoing_started: [
    Undo2,
    "waiting",
    ({ reason }) => `The run ${reason === "failed" ? "failed" : "was cancelled"}, and began to undo its work`
  ],
  undo_started: [Undo2, "neutral", ({ subject }) => `${undoName({ action: subject })} began`],
  run_completed: [CircleCheck, "good", () => "The run completed"],
  run_failed: [CircleX, "bad", () => "The run failed"],
  run_cancelled: [Ban, "neutral", () => "The run was cancelled"],
  step_started: [Play, "neutral", (event) => `${step(event)} began${onAttempt(event)}`],
  step_waiting: [Clock, "waiting", (event) => `${step(event)} paused to wait`],
  step_succeeded: [CircleCheck, "good", (event) => `${step(event)} succeeded${onAttempt(event)}`],
  step_failed: [CircleX, "bad", (event) => `${step(event)} failed${onAttempt(event)}`],
  step_unknown: [CircleHelp, "held", (event) => `${step(event)} did not finish, and its outcome is unknown`],
  step_cleared: [CircleSlash, "neutral", (event) => `${step(event)} had no effect, and may run again`],
  loop_started: [Repeat, "neutral", ({ total = 0 }) => `A loop began on ${count(total, "item")}`],
  item_failed: [
    CircleX,
    "bad",
    ({ node }) => `${placeNamesIn(node).map(humanize).join(" › ") || "An item"} failed, and its loop went on`
  ],
  cleanup_lost: [Undo2, "bad", ({ subject }) => `A server stopped and lost the rollback of ${subject ?? "a step"}`],
  wait_opened: [Clock, "waiting", (event) => `Began to wait for ${awaitedThing(event)}`],
  wait_ended: [CircleCheck, "neutral", (event) => `The wait for ${awaitedThing(event)} ended`],
  wait_withdrawn: [CircleSlash, "neutral", (event) => `Gave up waiting for ${awaitedThing(event)}`],
  quarantined: [
    ShieldAlert,
    "held",
    ({ reason = "", actor, subject }) =>
      reason === "ancestor"
        ? `${actor ?? "An operator"} quarantined the run ${subject}, which holds this one`
        : `The engine quarantined the run: ${humanize(reason).toLowerCase()}`
  ],
  command: [UserRound, "active", describeCommand],
  damaged: [FileWarning, "bad", () => "A record here cannot be read"]
}

/** When there is a `who`, the words go on from that name. */
export const tell = (event: RunEvent) => {
  const [icon, tone, words] = tellings[event.kind]
  const who = event.kind === "command" || event.kind === "run_started" ? event.actor : undefined
  const items = event.kind === "item_failed" ? [] : itemsAround(event.node).map(({ index }) => `Item ${index}`)
  const told = who ? words(event) : sentence(words(event))
  return { icon, tone, who, words: items.length === 0 ? told : `${items.join(" › ")}: ${told}` }
}

/** Timers, questions and signals are stored as steps too. Their waits tell of them better, unless they fail. */
export const isBookkeeping = ({ kind, subject }: RunEvent) =>
  kind.startsWith("step_") && kind !== "step_failed" && stepKindOf(subject) !== "user"
