/** A retry's preview, in words. */
import type { RetryPreview, RetryRepeat, RetryStep } from "../../lib/api/client.ts"
import { stepNamesIn } from "../../lib/plan/stepNames.ts"
import { named, quoted, tally, tallyApart } from "../run/preview/words.ts"
import { actionName, count, inItem, theLoop, underStepNames } from "../text/words.ts"

/** It leaves out which item of a loop the node is in, so that a step is named once for all of them. */
const quotedAt = (nodeId: string | undefined, action: string) =>
  `“${underStepNames(stepNamesIn(nodeId), actionName(action))}”`

const distinct = (names: ReadonlyArray<string>) => [...new Set(names)]

/** Names things, and says what is true of one or of several. It is empty if there are none. */
const saying = (names: ReadonlyArray<string>, one: string, many = one) =>
  names.length === 0 ? "" : `${named(distinct(names))} ${distinct(names).length === 1 ? one : many}.`

/** A loop that keeps some of its items does not run again, though a step in it may. */
export const goesOn = ({ effect, items }: RetryStep): boolean =>
  effect === "repeat" && items !== undefined && items.kept + items.open > 0

export const summaryOf = ({ steps }: RetryPreview): string => {
  const having = (effect: RetryStep["effect"]) => steps.filter((step) => step.effect === effect && !goesOn(step)).length
  return tally("step", [
    [having("keep"), "is kept", "are kept"],
    [having("repeat"), "runs again", "run again"],
    [having("new"), "had not begun", "had not begun"]
  ])
}

/** The reasons that nobody would expect from having chosen a step. */
const reasons = {
  rolled_back: ["was rolled back, so it is not kept", "were rolled back, so they are not kept"],
  undone: ["was undone, so it runs again", "were undone, so they run again"],
  after_undone: [
    "came after a step that was undone and runs again, so it is asked again",
    "came after a step that was undone and runs again, so they are asked again"
  ],
  unfinished: ["had not finished", "had not finished"],
  failed: ["had failed too", "had failed too"],
  damaged: ["has a damaged record", "have damaged records"],
  changed: ["does not fit the current code as it was recorded", "do not fit the current code as they were recorded"],
  race: ["is part of a race that is run again", "are part of a race that is run again"],
  workspace: ["had used the workspace", "had used the workspace"]
} satisfies Partial<Record<NonNullable<RetryStep["because"]>, [one: string, many: string]>>

const workspaces = {
  copied: "The new run gets a copy of the workspace.",
  rebuilt: "The workspace cannot be put back as it was, so the new run begins with an empty one."
}

const loopWords = ({ id, effect, items, tier }: RetryStep) => {
  if (!items || effect !== "repeat") return false
  const { total, kept, open } = items
  if (kept + open === 0) return `${theLoop(id)} starts over. It had ${count(total, "item")}.`
  const parts = tallyApart("item", [
    [kept, "has finished, and is not repeated", "have finished, and are not repeated"],
    [open, "goes on from where it stopped", "go on from where they stopped"],
    [total - kept - open, "had not begun", "had not begun"]
  ])
  const isGrave = tier === "irreversible" && kept < total
  return `${theLoop(id)} goes on. ${parts}${isGrave ? " The items that are left have steps that cannot be undone." : ""}`
}

export const remarksOf = ({ graph, steps, repeats, undone, signals, workspace }: RetryPreview): Array<string> => {
  const actions = (some: ReadonlyArray<RetryStep>) => some.map(({ id, action }) => quotedAt(id, action))
  const answerers = distinct(steps.flatMap(({ answeredBy }) => answeredBy ?? []))
  const firsts = steps.filter(({ effect, tier }) => effect === "new" && tier === "irreversible")
  return [
    ...steps.map(loopWords),
    graph.round > 0 && `Everything before round ${graph.round + 1} is kept too.`,
    answerers.length > 0 && `What ${named(answerers)} answered is kept.`,
    workspace && workspaces[workspace],
    saying(
      undone.map(quoted),
      "was undone, so it runs again under a new invocation key",
      "were undone, so they run again under new invocation keys"
    ),
    ...Object.entries(reasons).map(([reason, [one, many]]) =>
      saying(
        actions(
          steps.filter(({ because, action, items }) => because === reason && !items?.open && !undone.includes(action))
        ),
        one,
        many
      )
    ),
    saying(
      repeats.filter(({ needsConsent }) => !needsConsent).map(({ seenAt, action }) => quotedAt(seenAt.node, action)),
      "keeps its invocation key, so the outside system can tell that it is the same request",
      "keep their invocation keys, so the outside system can tell that they are the same requests"
    ),
    saying(actions(firsts), "may run for the first time, and cannot be undone"),
    signals.length > 0 &&
      saying(
        signals.map((name) => `“${name}”`),
        "is a signal that came early, and is handed on",
        "are signals that came early, and are handed on"
      )
  ].filter((remark): remark is string => Boolean(remark))
}

export const recoveryWords = ({ recoveries, doubts }: RetryPreview): string =>
  [
    saying(
      doubts.flatMap(({ action, undoSkipped }) => (undoSkipped ? [quoted(action)] : [])),
      "has an undo that a person marked as dealt with, so it may have been undone by hand",
      "have undos that a person marked as dealt with, so they may have been undone by hand"
    ),
    saying(
      recoveries.map(({ action }) => quoted(action)),
      "ran after a failure, and may have undone earlier work. What was undone runs again, with all that depends on it"
    )
  ]
    .filter(Boolean)
    .join(" ")

export const consentWords = ({ action, state, seenAt, count: items }: RetryRepeat): string => {
  const subject = state === "open" || state === "deleted" ? `the flow ${quoted(action)}` : quotedAt(seenAt.node, action)
  return `Let ${subject} run again${items === undefined ? inItem(seenAt.node) : ` for ${count(items, "item")}`}`
}

const pasts: Record<RetryRepeat["state"], string> = {
  succeeded: "It succeeded, and would take effect a second time.",
  failed: "It failed, perhaps after doing part of its work.",
  unknown: "It threw, timed out or was cut off, and nobody knows whether it took effect.",
  open: "Its first run is still going on.",
  deleted: "Its first run has been deleted, so nobody knows what that did."
}

const keys: Record<RetryRepeat["key"], string> = {
  kept: "It keeps its invocation key, but declares no idempotency key.",
  uncertain: "It keeps its invocation key only if the new run comes to it in the same way.",
  new: "It gets a new invocation key."
}

export const pastOf = ({ state, key, startedAt }: RetryRepeat): string =>
  startedAt === undefined ? pasts[state] : `${pasts[state]} ${keys[key]}`
