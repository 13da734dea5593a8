/** The engine's side of adopting a changed plan, for one run or for many. */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { adopt } from "../../../store/commands/adopt.ts"
import { hasEnded } from "../../../store/entries.ts"
import { findParkedRuns, type ParkedRun } from "../../../store/queries/adoption.ts"
import { type By, Refusal } from "../../commands/Control.ts"
import type { Core } from "../../runtime/Core.ts"
import { orRefuse, type RefusalCode, refusalFor } from "../../commands/refusals.ts"
import { examineRun } from "./examine.ts"
import type { Adoption, Adoptions, AlikePage, AlikeQuery, Choices, MappedStep } from "./model.ts"

/** How many runs one call looks through. Each costs a rehearsal or two. */
const runsPerPage = 100

const parkedRun = Effect.fnUntraced(function* ({ reader }: Core, id: string, otherwise: RefusalCode) {
  const run = yield* Effect.promise(() => reader.run({ id }))
  if (run?.id !== id) return yield* refusalFor("run_not_found")
  if (hasEnded(run.status)) return yield* refusalFor("run_ended")
  if (run.cancelRequestedAt !== null) return yield* refusalFor("run_cancelling")
  const isParked = run.owner === null && (run.status === "suspended" || run.status === "quarantined")
  return isParked ? run : yield* refusalFor(otherwise)
})

const lacking = (code: string, steps: ReadonlyArray<MappedStep>, rest: string) => {
  const names = [...new Set(steps.map(({ action }) => `"${action}"`))]
  const message = `${names.slice(0, 5).join(", ")}${names.length > 5 ? " and others" : ""} ${rest}`
  return new Refusal({ kind: "invalid", code, message })
}

const otherDifference = () =>
  new Refusal({ kind: "conflict", code: "other_difference", message: "The run's plan differs in another way." })

const adoptRun = Effect.fnUntraced(function* (core: Core, id: string, adoption: Adoption, by: By) {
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

const termsOf = (core: Core, run: ParkedRun, choices: Choices, isLenient: boolean) =>
  Effect.flatMap(examineRun(core, run), ({ under }) => under(choices, isLenient))

const alike = Effect.fnUntraced(function* (core: Core, query: AlikeQuery): Effect.fn.Return<AlikePage> {
  const { flow, difference, choices, after } = query
  const parked = yield* Effect.promise(() =>
    findParkedRuns(core.reader.client, { flow, after, fittingCode: core.registry.code }, runsPerPage)
  )
  const runs: Array<AlikePage["runs"][number]> = []
  for (const run of parked) {
    // A run whose record is damaged, or which the choices do not fit, has another difference.
    const terms = yield* Effect.exit(termsOf(core, run, choices, true))
    if (Exit.isSuccess(terms) && terms.value.transfer && terms.value.proposal.difference === difference) {
      runs.push({ id: run.id, state: terms.value.proposal.state })
    }
    yield* Effect.yieldNow
  }
  return { runs, next: parked.length === runsPerPage ? parked.at(-1)!.no : undefined }
})

export const makeAdoptions = (core: Core): Adoptions => ({
  preview: (id, choices) =>
    Effect.flatMap(parkedRun(core, id, "run_busy"), (run) =>
      Effect.map(termsOf(core, run, choices, false), ({ proposal }) => proposal)
    ),
  alike: (query) => alike(core, query),
  adopt: (id, adoption, by) => adoptRun(core, id, adoption, by)
})
