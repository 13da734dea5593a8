/** Puts a forecast into words for someone who has never seen the flow. */
import type { Forecast, ForeseenStep } from "../../lib/api/client.ts"
import { stepKindOf } from "../../lib/plan/stepKind.ts"
import { undoLines } from "../run/undoWords.ts"
import { actionName, count, figure, underStepNames } from "../text/words.ts"

export interface Consequence {
  readonly text: string
  readonly weight: "plain" | "irreversible" | "unknown"
}

const mostLines = 6
const openings = { next: "", later: "Later: ", maybe: "Possibly: " }

const howOften = ({ perItem, otherItem }: ForeseenStep, times: number) => {
  if (perItem) return otherItem ? " (for other items)" : " (for each item)"
  if (otherItem) return ` (for ${times > 1 ? count(times, "other item") : "another item"})`
  return times > 1 ? ` (${figure(times)} times)` : ""
}

const lineOf = (step: ForeseenStep, times: number): Consequence => {
  const { kind, name, stepNames, tier, when } = step
  const title = stepKindOf(name) === "question" ? "Ask another question" : actionName(name)
  const what = `${openings[when]}${underStepNames(stepNames, title)}${howOften(step, times)}`
  if (kind === "flow") return { text: `${what}, whose steps cannot be known yet`, weight: "unknown" }
  return tier === "irreversible"
    ? { text: `${what}, which cannot be undone`, weight: "irreversible" }
    : { text: what, weight: "plain" }
}

/** One line for each different step. A long list drops plain steps, and never an irreversible or unknown one. */
const linesOf = (steps: ReadonlyArray<ForeseenStep>): ReadonlyArray<Consequence> => {
  const alike = new Map<string, { step: ForeseenStep; times: number }>()
  for (const step of steps) {
    const key = JSON.stringify([
      step.kind,
      step.name,
      step.stepNames,
      step.tier,
      step.when,
      step.perItem,
      step.otherItem
    ])
    alike.set(key, { step, times: (alike.get(key)?.times ?? 0) + (step.times ?? 1) })
  }
  const all = [...alike.values()].map(({ step, times }) => ({ line: lineOf(step, times), times }))
  const dropped = all.filter(({ line }, index) => index >= mostLines && line.weight === "plain")
  const others = dropped.reduce((sum, { times }) => sum + times, 0)
  const kept = all.filter(({ line }, index) => index < mostLines || line.weight !== "plain").map(({ line }) => line)
  return others > 0 ? [...kept, { text: `And ${count(others, "other step")}`, weight: "plain" }] : kept
}

const endings = {
  completes: ["Nothing more is done, and the run is complete.", "Then the run is complete."],
  fails: ["Nothing more is done, and the run ends as failed.", "Then the run ends as failed."],
  open: ["No step follows yet. The run has more to wait for.", "The run then has more to wait for or to decide."]
} as const

export const consequencesOf = (forecast: Forecast): { lines: ReadonlyArray<Consequence>; closing: string } => {
  if (!forecast.known) {
    return { lines: [{ text: "This cannot be known in advance", weight: "unknown" }], closing: forecast.reason }
  }
  const { steps, undos = [], ending, hasDependents } = forecast
  const undoing = undoLines(undos).map((line): Consequence => ({ text: `Then: ${line}`, weight: "plain" }))
  const lines = [...linesOf(steps), ...undoing]
  const dependents = hasDependents ? " Another run waits for this one, and goes on when it ends." : ""
  return { lines, closing: endings[ending][lines.length > 0 ? 1 : 0] + dependents }
}
