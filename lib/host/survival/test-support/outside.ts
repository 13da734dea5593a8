/** The world outside the database: a file that steps append to, which no kill can take back. */
import { appendFileSync, readFileSync, statSync } from "node:fs"

export interface Line {
  /** The order that the step works on. A child run shares its parent's. */
  readonly order: string
  readonly step: string
  readonly event: "began" | "effect"
  readonly key: string
  readonly pid?: number
  /** Differs each time, so that a result shows which effect it came from. */
  readonly receipt?: string
}

export const outsideVariable = "SURVIVAL_OUTSIDE"

export const append = (line: Line): void =>
  appendFileSync(process.env[outsideVariable]!, `${JSON.stringify({ ...line, pid: process.pid })}\n`)

/** Gives a function that reads every whole line so far. */
export const follow = (path: string) => {
  const lines: Array<Line> = []
  let offset = 0
  return (): ReadonlyArray<Line> => {
    if (statSync(path).size === offset) return lines
    const bytes = readFileSync(path)
    const end = bytes.lastIndexOf("\n") + 1
    for (const text of bytes.toString("utf8", offset, end).split("\n").slice(0, -1)) lines.push(JSON.parse(text))
    offset = end
    return lines
  }
}

export const effectsOf = (lines: ReadonlyArray<Line>, order: string, step: string): ReadonlyArray<Line> =>
  lines.filter((line) => line.order === order && line.step === step && line.event === "effect")

/** How many steps began and never came to their effect. */
export const cutOff = (lines: ReadonlyArray<Line>): number =>
  lines.reduce((open, { event }) => open + (event === "began" ? 1 : -1), 0)

/** The steps of an order: how each may be repeated, and which must be over before it begins. */
export const steps = {
  quote: { kind: "sealed", after: [] },
  draft: { kind: "compensable", after: ["quote"] },
  charge: { kind: "keyless", after: ["draft"] },
  notify: { kind: "keyed", after: ["draft"] },
  weigh: { kind: "sealed", after: ["draft"] },
  ship: { kind: "keyless", after: ["weigh"] },
  refund: { kind: "keyless", after: ["charge", "notify", "ship"] },
  close: { kind: "keyed", after: ["refund"] }
} as const

export type StepName = keyof typeof steps
