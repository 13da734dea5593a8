/** Moves a parked run to the plan that the loaded code gives it. */
import * as Effect from "effect/Effect"
import { adopt } from "../../store/commands/adopt.ts"
import { examineRun, parkedRun, type Proposal } from "../analysis/adopt/preview.ts"
import type { Choices } from "../analysis/adopt/propose.ts"
import type { Environment } from "../runtime/Environment.ts"
import { invalid, listActions, Refusal, refusalFor } from "../values/refusals.ts"
import { type By, transact, type WriteParts } from "./transact.ts"

export interface Adoption {
  readonly state: string
  readonly choices: Choices
  /** The steps that need consent, and have it. */
  readonly consent: ReadonlyArray<string>
  /** Given when many runs are adopted together. Choices about steps that this run has not begun are then ignored. */
  readonly difference?: string | undefined
}

/** The first choice or consent that the request lacks. */
const findMissing = ({ steps }: Proposal, consent: ReadonlySet<string>): Refusal | undefined => {
  const undecided = steps.filter(({ fate }) => fate === "undecided")
  if (undecided.length > 0) {
    const message = `${listActions(undecided)} could be more than one step of the new plan. Choose for each.`
    return invalid("choice_required", message)
  }
  const unagreed = steps.filter((step) => step.needsConsent && !consent.has(step.id))
  if (unagreed.length === 0) return undefined
  const [answer] = unagreed.flatMap(({ reworded }) => reworded)
  const message = answer
    ? `The answer to "${answer.name}" was given to another wording. Keeping it needs consent.`
    : `${listActions(unagreed)} cannot be undone, and would be left behind or done again. That needs consent.`
  return invalid("consent_required", message)
}

const auditDetail = ({ steps, difference }: Proposal, choices: Choices) => {
  const left = steps.filter(({ fate, from, needsConsent }) => fate === "left" && (from !== undefined || needsConsent))
  const repeated = steps
    .filter(({ fate, repeatedBy }) => fate !== "left" && repeatedBy.length > 0)
    .map(({ key }) => key)
  const keptAnswers = steps.flatMap(({ reworded }) => reworded.map(({ name }) => name))
  return {
    difference,
    kept: steps.filter(({ to }) => to !== undefined).length,
    left: left.map(({ key, action, because, needsConsent }) => ({
      step: key,
      action,
      because: because!,
      consent: needsConsent
    })),
    ...(repeated.length > 0 && { repeated }),
    ...(keptAnswers.length > 0 && { keptAnswers }),
    choices
  }
}

export const makeAdopt = (parts: WriteParts & Environment) =>
  Effect.fnUntraced(function* (runId: string, { state, choices, consent, difference }: Adoption, by: By) {
    const examined = yield* examineRun(parts, yield* parkedRun(parts, runId, "run_moved"))
    if (examined.state !== state) return yield* refusalFor("run_moved")
    const { proposal, transfer } = yield* examined.under(choices, difference !== undefined)
    if (difference !== undefined && difference !== proposal.difference) return yield* refusalFor("other_difference")
    if (!transfer) return yield* new Refusal({ kind: "conflict", ...proposal.obstacle! })
    const missing = findMissing(proposal, new Set(consent))
    if (missing) return yield* missing
    const expected = { token: state, shown: examined.shown }
    yield* transact(parts, by, (stamp) => adopt(runId, expected, transfer, auditDetail(proposal, choices), stamp))
  })
