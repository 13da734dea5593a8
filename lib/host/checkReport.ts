/** A check's report, for a terminal or for a program. */
import type { Trouble } from "../engine/analysis/check/runs.ts"
import type { Report } from "./check.ts"
import { asLines } from "./terminal.ts"

const mostListed = 100

const count = (n: number, noun: string) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`

const headings: Record<Trouble["cause"], string> = {
  plan_changed: "would be quarantined, because the code no longer fits",
  not_registered: "would be left without a flow",
  evidence_corrupt: "would be quarantined, because the record is damaged"
}

const runsIn = (groups: Report["groups"]) => groups.reduce((sum, { runs }) => sum + runs.length, 0)

const ofCause = (groups: Report["groups"]) => [
  `${groups[0]!.cause}: ${count(runsIn(groups), "run")} ${headings[groups[0]!.cause]}`,
  ...groups.flatMap(({ flow, message, runs }) => [
    `  ${flow}: ${message}`,
    ...runs
      .slice(0, mostListed)
      .map(({ id, status }) => `    ${id}${status === "quarantined" ? "  (in quarantine now)" : ""}`),
    ...(runs.length > mostListed ? [`    and ${count(runs.length - mostListed, "more run")}, which --json lists`] : [])
  ]),
  ""
]

const verdict = ({ database, openRuns, groups }: Report) => {
  if (!database.found) return `There is no database at ${database.name}, so only the file was checked.`
  const unfit = runsIn(groups)
  const checked = `Checked ${count(openRuns, "open run")} in ${database.name}`
  return unfit > 0 ? `${checked}: ${unfit.toLocaleString("en")} would not go on.` : `${checked}: none would be held up.`
}

const section = (heading: string, findings: Report["refused"]) =>
  findings.length > 0 ? [heading, ...findings.map(({ flow, message }) => `  ${flow}: ${message}`), ""] : []

export const asWords = (report: Report): string => {
  const { groups, unimplemented, refused, unplanned, database } = report
  const { pendingMigrations } = database
  const causes = [...new Set(groups.map(({ cause }) => cause))]
  const notes = [
    `Loaded ${count(report.flows, "flow")} from ${report.file}.`,
    unplanned.length > 0 && `No plan could be built for ${unplanned.join(", ")}, so their actions were not checked.`,
    pendingMigrations.length > 0 &&
      `This version will migrate the database when it starts: ${pendingMigrations.join(", ")}.`,
    verdict(report)
  ]
  return asLines([
    ...causes.flatMap((cause) => ofCause(groups.filter((group) => group.cause === cause))),
    ...section("Plans that are refused:", refused),
    ...section("Actions that cannot run:", unimplemented),
    ...notes.filter((note) => note !== false),
    report.ok ? "The check passed." : "The check failed."
  ])
}
