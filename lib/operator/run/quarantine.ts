/** Why a run is held. */
import type { QuarantineRow } from "../../store/queries/runs.ts"
import { present } from "../present.ts"
import { readQuarantine } from "../values/stored.ts"

const isUnknownOutcome = (row: QuarantineRow) => row.cause === "outcome_unknown"

/** The steps that a person must decide before the run can go on. */
export const undecidedSteps = (rows: ReadonlyArray<QuarantineRow>) =>
  rows.filter(isUnknownOutcome).flatMap((row) => readQuarantine(row.detail)?.steps ?? [])

/** An unknown outcome blocks a resume, and an ancestor's hold cannot be lifted from this run at all. */
const urgencyOf = (row: QuarantineRow) => (isUnknownOutcome(row) ? 2 : Number(row.cause !== "ancestor"))

/** The causes, with the one to deal with first at the front. */
export const showQuarantine = (rows: ReadonlyArray<QuarantineRow>) => {
  const causes = rows
    .toSorted((a, b) => urgencyOf(b) - urgencyOf(a))
    .map(({ cause, detail, actor, at }) => {
      const {
        message,
        through,
        steps = []
      } = readQuarantine(detail) ?? { message: "The stored account of this is damaged." }
      return present({ cause, message, through, actor, at, steps })
    })
  return causes[0] && { cause: causes[0].cause, causes }
}
