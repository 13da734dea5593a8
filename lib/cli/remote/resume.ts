import type { CommandOutcome, CommandPreview } from "../../api/client.ts"
import { agree, type Previewed, type Proposal } from "./consent.ts"
import { needsOf } from "./needs.ts"
import { type Lines, section } from "./output.ts"
import type { Act } from "./perform.ts"
import { printSteered } from "./steer.ts"
import { table } from "./table.ts"
import { undoRow } from "./undos.ts"
import { underStepNames, withStepPath } from "./words.ts"

const outlooks: Record<CommandOutcome, string> = {
  completes: "If each step succeeds, the run completes.",
  fails: "The run goes on, and fails.",
  waits: "If each step succeeds, the run goes on and waits again.",
  undecided: "How far the run gets depends on results that are not in yet.",
  parks_again: "The run would only park again.",
  quarantined: "Nothing would run, and the run would be in quarantine.",
  refused: "The run cannot go on yet."
}

const familyLines = ({ family }: CommandPreview): Lines =>
  Object.entries({
    "Descendants that are freed with it": family?.freed,
    "Descendants that stay held for another reason": family?.staysHeld,
    "Queue items that go to workers": family?.queueItems
  }).flatMap(([label, count]) => (count ? [`${label}: ${count}`] : []))

const loopRow = ({ id, total, left, steps }: CommandPreview["loops"][number]) => [
  withStepPath(id, "for each item"),
  left === undefined ? "number of items not known yet" : `${left} of ${total} items left`,
  steps.map(({ action, tier }) => (tier === "irreversible" ? `${action} (cannot be undone)` : action)).join(", ")
]

const outlookOf = ({ outcome, family }: CommandPreview) =>
  outcome === "quarantined" && family?.freed ? "The run itself would be in quarantine." : outlooks[outcome]

/** The preview of a command that lets a parked run go on. */
export const proposalOf = (preview: CommandPreview, question: string, needs: Lines = []): Proposal => {
  const { outcome, message, cause, nodes, calls, unseenFlows, withdraws, hasDependents } = preview
  const replayed = nodes.filter(({ effect }) => effect === "replay").length
  const due = calls.filter(({ will, may }) => will + may > 0)
  const rows = due.map(({ action, stepNames, will, may, tier, perItem }) => [
    underStepNames(stepNames, action),
    will,
    perItem ? "for each item" : may,
    tier === "irreversible" ? "cannot be undone" : ""
  ])
  const irreversible = new Set(due.filter(({ tier }) => tier === "irreversible").map(({ action }) => action))
  const refusal = { code: cause ?? outcome, message: [message ?? outlooks.refused, ...needs].join(" ") }
  return {
    preview,
    question,
    obstacle: outcome === "refused" ? refusal : undefined,
    grave: [...irreversible].map((action) => ({
      id: action,
      action,
      question: `Let ${action} run, which cannot be undone?`
    })),
    lines: [
      [outlookOf(preview), outcome !== "refused" && message].filter(Boolean).join(" "),
      ...(outcome === "quarantined" ? needs : []),
      ...familyLines(preview),
      ...(replayed > 0 ? [`Steps that replay from the record, and do not run: ${replayed}`] : []),
      ...(hasDependents ? ["Another run waits for this one, and goes on when it ends."] : []),
      ...section("Loops", table(preview.loops.map(loopRow))),
      ...section("Before it next waits", rows.length > 0 ? table([["STEP", "WILL RUN", "MAY RUN", ""], ...rows]) : []),
      ...section("Undos that follow", table((preview.undos ?? []).map(undoRow))),
      ...section("Flows that may start, with steps that cannot be known yet", unseenFlows),
      ...section("Questions that are withdrawn", withdraws)
    ]
  }
}

export const resumeRun: Act<Previewed> = async (session, input) => {
  const preview = await session.client.previewResume(input.id)
  const proposal = proposalOf(preview, "Resume the run?", needsOf(session, input.id, preview.cause))
  if (!(await agree(session, input, proposal))) return "ok"
  const run = await session.client.resume(input.id, input.reason, preview.state)
  // The reply shows it running for a moment.
  const isHeld = preview.outcome === "quarantined"
  if (isHeld) session.print(run, () => ["Resumed, but the run goes back into quarantine."])
  else printSteered(session, "Resumed.", run)
  return isHeld ? "quarantined" : "ok"
}
