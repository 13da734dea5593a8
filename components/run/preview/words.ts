/** A preview, summed up. */
import type { Calls, CommandOutcome, CommandPreview, NodeEffect } from "../../../lib/api/client.ts"
import { actionName, count, figure, humanize, sentence, theLoop, underStepNames } from "../../text/words.ts"

const mostNamed = 5
const list = new Intl.ListFormat("en-GB")

export const named = (names: ReadonlyArray<string>) =>
  list.format(
    names.length > mostNamed ? [...names.slice(0, mostNamed), `${figure(names.length - mostNamed)} more`] : names
  )

export const quoted = (tag: string) => `“${actionName(tag)}”`

export const total = (calls: ReadonlyArray<Calls>, grade: "will" | "may") =>
  calls.reduce((sum, call) => sum + call[grade], 0)

/** "2 steps run now and 1 keeps waiting". Only the first part that is told has the noun. */
export const tally = (noun: string, parts: ReadonlyArray<readonly [n: number, one: string, many: string]>) => {
  const told = parts.filter(([n]) => n > 0)
  const words = told.map(([n, one, many], at) => `${at === 0 ? count(n, noun) : figure(n)} ${n === 1 ? one : many}`)
  return words.length === 0 ? "" : `${sentence(list.format(words))}.`
}

/** The same, with a sentence for each part. */
export const tallyApart = (noun: string, parts: Parameters<typeof tally>[1]) =>
  parts
    .map((part) => tally(noun, [part]))
    .filter(Boolean)
    .join(" ")

const endings: Record<CommandOutcome, string> = {
  completes: "The run then completes.",
  fails: "The run then fails.",
  waits: "The run then waits again.",
  undecided: "",
  parks_again: "The run would only park again.",
  quarantined: "Nothing would run: the run would be in quarantine.",
  refused: "The run cannot be resumed yet."
}

/** Calls are counted in children and later rounds too, which the graph does not show. */
export const summaryOf = ({ nodes, calls, outcome, family, message = "" }: CommandPreview): string => {
  const having = (effect: NodeEffect["effect"]) =>
    nodes.filter((node) => node.effect === effect && !node.mayRunNow).length
  const steps = tally("step", [
    [having("replay"), "replays from the record", "replay from the record"],
    [total(calls, "will"), "runs now", "run now"],
    [having("wait"), "keeps waiting", "keep waiting"],
    [
      having("undecided") + total(calls, "may"),
      "depends on something not yet known",
      "depend on something not yet known"
    ]
  ])
  const isHeld = outcome === "quarantined" || outcome === "refused"
  const ending =
    isHeld && (family?.freed || calls.length > 0) ? "The run itself would be in quarantine." : endings[outcome]
  const parts = isHeld
    ? [ending, message]
    : outcome === "parks_again"
      ? [ending, message, steps]
      : [steps, ending, message]
  return parts.filter(Boolean).join(" ")
}

const timesOf = (call: Calls, grade: "will" | "may") =>
  grade === "may" && call.perItem ? " (for each item)" : call[grade] > 1 ? ` (${figure(call[grade])} times)` : ""

const loopWords = ({ id, total: all, left, steps }: CommandPreview["loops"][number]) => {
  const names = named(
    steps.map(({ action, tier }) => quoted(action) + (tier === "irreversible" ? " (cannot be undone)" : ""))
  )
  const some = left === all ? count(all ?? 0, "item") : `${figure(left ?? 0)} of ${count(all ?? 0, "item")}`
  const items = left === undefined ? "a number of items that is not known yet" : `${some} left`
  return `${theLoop(id)} has ${items}.${names && ` Its items use ${names}.`}`
}

/** What cannot be undone, and what cannot be seen. It is empty if there is neither. */
export const warningsOf = ({ calls, unseenFlows }: Pick<CommandPreview, "calls" | "unseenFlows">): Array<string> => {
  const grave = (grade: "will" | "may") =>
    calls
      .filter((call) => call.tier === "irreversible" && call[grade] > 0)
      .map((call) => `“${underStepNames(call.stepNames, actionName(call.action))}”${timesOf(call, grade)}`)
  const lines = [
    [grave("will"), "will run, and cannot be undone."],
    [grave("may"), "may run, and cannot be undone."],
    [unseenFlows.map(quoted), "may start, with steps that cannot be known yet."]
  ] as const
  return lines.flatMap(([names, rest]) => (names.length > 0 ? [`${named(names)} ${rest}`] : []))
}

export const remarksOf = ({ withdraws, hasDependents, outcome, family, loops }: CommandPreview): Array<string> => {
  const questions = named(withdraws.map((name) => `“${humanize(name)}”`))
  const mayEnd = outcome === "completes" || outcome === "fails" || outcome === "undecided"
  return [
    ...loops.map(loopWords),
    withdraws.length > 0 &&
      `The open ${withdraws.length > 1 ? `questions ${questions} are` : `question ${questions} is`} withdrawn.`,
    family !== undefined &&
      family.freed + family.staysHeld > 0 &&
      tally("descendant", [
        [family.freed, "is freed with it", "are freed with it"],
        [family.staysHeld, "stays held for another reason", "stay held for other reasons"]
      ]),
    family !== undefined &&
      family.queueItems > 0 &&
      tally("queue item", [[family.queueItems, "goes to a worker", "go to workers"]]),
    hasDependents && mayEnd && "Another run waits for this one, and goes on when it ends."
  ].filter((remark) => remark !== false)
}
