/** Why a run is held. */
import type { QuarantineRow } from "../store/queries/runs.ts"
import { present } from "./present.ts"
import { readQuarantine } from "./stored.ts"

const isUnknownOutcome = (row: QuarantineRow) => row.cause === "outcome_unknown"

/** The steps that a person must decide before the run can go on. */
export const undecidedSteps = (rows: ReadonlyArray<QuarantineRow>) =>
  rows.filter(isUnknownOutcome).flatMap((row) => readQuarantine(row.detail)?.steps ?? [])

/** The causes, with the one that blocks a resume first. */
export const showQuarantine = (rows: ReadonlyArray<QuarantineRow>) => {
  const causes = rows
    .toSorted((a, b) => Number(isUnknownOutcome(b)) - Number(isUnknownOutcome(a)))
    .map(({ cause, detail, actor, at }) => {
      const { message, steps = [] } = readQuarantine(detail) ?? { message: "The stored account of this is damaged." }
      return present({ cause, message, actor, at, steps })
    })
  return causes[0] && { cause: causes[0].cause, causes }
}
