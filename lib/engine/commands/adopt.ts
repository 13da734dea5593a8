/** Moves a parked run to the plan that the loaded code gives it. */
import * as Effect from "effect/Effect"
import { adopt } from "../../store/commands/adopt.ts"
import { examineRun } from "../analysis/adopt/examine.ts"
import type { Adoption, AlikeQuery, Choices, MappedStep } from "../analysis/adopt/model.ts"
import { findAlike, parkedRun, previewAdoption } from "../analysis/adopt/preview.ts"
import type { CommandParts } from "./CommandParts.ts"
import type { By } from "../values/By.ts"
import { Refusal } from "../values/Refusal.ts"
import { orRefuse, refusalFor } from "../values/refusals.ts"

const lacking = (code: string, steps: ReadonlyArray<MappedStep>, rest: string) => {
  const names = [...new Set(steps.map(({ action }) => `"${action}"`))]
  const message = `${names.slice(0, 5).join(", ")}${names.length > 5 ? " and others" : ""} ${rest}`
  return new Refusal({ kind: "invalid", code, message })
}

const otherDifference = () =>
  new Refusal({ kind: "conflict", code: "other_difference", message: "The run's plan differs in another way." })

const adoptRun = Effect.fnUntraced(function* (core: CommandParts, id: string, adoption: Adoption, by: By) {
  const { state, choices, consent, difference } = adoption
  const run = yield* parkedRun(core, id, "run_moved")
  const examined = yield* examineRun(core, run)
  if (examined.state !== state) return yield* refusalFor("run_moved")
  const { proposal, transfer } = yield* examined.under(choices, difference !== undefined)
  if (difference !== undefined && difference !== proposal.difference) return yield* otherDifference()
  if (!transfer) return yield* new Refusal({ kind: "conflict", ...proposal.obstacle! })
  const { steps } = proposal
  const undecided = steps.filter(({ fate }) => fate === "undecided")
  if (undecided.length > 0) {
    return yield* lacking("choice_required", undecided, "could be more than one step of the new plan. Choose for each.")
  }
  const agreed = new Set(consent)
  const unagreed = steps.filter((step) => step.needsConsent && !agreed.has(step.id))
  const [unkept] = unagreed.flatMap(({ reworded }) => reworded)
  if (unkept) {
    const message = `The answer to "${unkept.name}" was given to another wording. Keeping it needs consent.`
    return yield* new Refusal({ kind: "invalid", code: "consent_required", message })
  }
  if (unagreed.length > 0) {
    return yield* lacking(
      "consent_required",
      unagreed,
      "cannot be undone, and would be left behind or done again. That needs consent."
    )
  }

  const left = steps.filter(({ fate, from, needsConsent }) => fate === "left" && (from !== undefined || needsConsent))
  const repeated = steps
    .filter(({ fate, repeatedBy }) => fate !== "left" && repeatedBy.length > 0)
    .map(({ key }) => key)
  const keptAnswers = steps.flatMap(({ reworded }) => reworded.map(({ name }) => name))
  const detail = {
    difference: proposal.difference,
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
  const command = adopt(id, { token: state, shown: examined.shown }, transfer, detail, { ...by, at: core.now() })
  return yield* orRefuse(Effect.promise(() => core.writer.command(command)))
})

export const makeAdoptions = (core: CommandParts) => ({
  preview: (id: string, choices: Choices) => previewAdoption(core, id, choices),
  alike: (query: AlikeQuery) => findAlike(core, query),
  adopt: (id: string, adoption: Adoption, by: By) => adoptRun(core, id, adoption, by)
})
