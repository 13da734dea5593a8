/** What adopting a changed plan would do, for one run or for many. */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { revisionOf } from "../../../flow/human/wording.ts"
import type { Transfer } from "../../../store/commands/adopt.ts"
import { progressOf, stateToken } from "../../../store/commands/state.ts"
import type { StoredPlan } from "../../../store/entries.ts"
import { findHolds, findParkedRuns, type ParkedRun } from "../../../store/queries/adoption.ts"
import type { Environment } from "../../runtime/Environment.ts"
import { describeStale } from "../../runtime/questions/staleAnswers.ts"
import { type Refusal, type RefusalCode, refusalFor } from "../../values/refusals.ts"
import { lookAhead } from "../lookAhead/lookAhead.ts"
import { findLiveRun, openRun } from "../openRun.ts"
import { findStaleAnswers } from "./answers.ts"
import { type Choices, propose } from "./propose.ts"

/** Why the plan cannot be adopted. */
type Obstacle = {
  readonly code:
    | "plan_fits"
    | "flow_missing"
    | "no_plan"
    | "code_broken"
    | "decide_first"
    | "list_changed"
    | "still_unfit"
  readonly message: string
}

interface Terms {
  readonly proposal: Effect.Success<ReturnType<typeof propose>>["found"] & {
    readonly current: StoredPlan | undefined
    /** What keeps the run from simply going on. */
    readonly misfit: string | undefined
    readonly obstacle: Obstacle | undefined
  }
  /** There is none while there is an obstacle. */
  readonly transfer: Transfer | undefined
}

/** With `isLenient`, a choice about a step that the run has not begun is ignored, and not refused. */
type TermsUnder = (choices: Choices, isLenient: boolean) => Effect.Effect<Terms, Refusal>

const decideFirst: Obstacle = {
  code: "decide_first",
  message: "The run has a step whose outcome is unknown or damaged. Deal with that first."
}
const fits: Obstacle = { code: "plan_fits", message: "The loaded code fits this run, so there is no plan to adopt." }
const noPlan: Obstacle = {
  code: "no_plan",
  message: "The run has no plan to compare. Restore the code that it began on, or cancel it."
}

const listChanged: Obstacle = {
  code: "list_changed",
  message:
    "A loop that has begun would now be given another list. Its items are known by their place in the list, so they " +
    "cannot be carried over. Restore the code that makes the list, and adopt any other change. Or cancel the run and " +
    "retry it from the loop, which asks before it repeats what cannot be undone."
}

const nothing = {
  current: undefined,
  added: [],
  removed: [],
  steps: [],
  toRun: [],
  forgottenJoins: [],
  droppedUndos: []
}

const termsFor = Effect.fnUntraced(function* (env: Environment, run: ParkedRun): Effect.fn.Return<TermsUnder> {
  const holds = yield* Effect.promise(() => findHolds(env.reader.client, run.no))
  const held = holds.get("plan_changed")
  const blocked = (obstacle: Obstacle) => () =>
    Effect.succeed({
      proposal: { ...nothing, difference: "", wouldFail: false, misfit: held, obstacle },
      transfer: undefined
    })

  if (holds.has("outcome_unknown") || holds.has("evidence_corrupt")) return blocked(decideFirst)
  const { round: recorded, flow, code } = yield* Effect.orDie(openRun(env, run))
  if (!code) return blocked({ code: "flow_missing", message: `The flow "${flow}" is not loaded.` })
  const asItIs = lookAhead(recorded, { kind: "wake" })
  const { round, broken, misfit: found } = yield* asItIs.rehearse(code)
  const [stale] = found ? [] : yield* findStaleAnswers(round)
  const misfit = stale ? describeStale(stale) : found?.message
  if (asItIs.findFlaw()) return blocked(decideFirst)
  if (misfit === undefined && held === undefined) return blocked(fits)
  if (broken && !round.nodes.plan) return blocked({ code: "code_broken", message: broken.message })
  if (!code.registration.build || !round.history.plan || !round.nodes.plan) return blocked(noPlan)

  return Effect.fnUntraced(function* (choices, isLenient) {
    const proposed = yield* Effect.setContext(propose(round, code, choices, isLenient), code.services)
    // A rehearsal does not enter a step. If the change is inside one, the only way on is to leave that step behind.
    const isNeeded = misfit !== undefined || proposed.found.steps.some(({ because }) => because === "chosen")
    const unfit: Obstacle | undefined = proposed.misfit && { code: "still_unfit", message: proposed.misfit.message }
    const hasOtherList = proposed.found.steps.some(({ loop, because }) => loop && because === "input_changed")
    const obstacle = hasOtherList ? listChanged : isNeeded ? unfit : fits
    const proposal = { ...proposed.found, current: round.nodes.plan, misfit: misfit ?? held, obstacle }
    return { proposal, transfer: obstacle ? undefined : proposed.transfer }
  })
})

/** `state` is the token that ties the command to its preview. It covers the run and the code, but not the choices. */
export const examineRun = Effect.fnUntraced(function* (env: Environment, run: ParkedRun) {
  const { reader } = env
  const progress = yield* Effect.promise(() => progressOf(reader.client, run))
  const { flow } = yield* Effect.promise(() => reader.opening(run.no, run.round))
  const termsUnder = yield* termsFor(env, run)
  const unchosen = yield* termsUnder({}, false)
  const { difference, steps, toRun, obstacle, current } = unchosen.proposal
  const tiers = current?.nodes.map(({ tier }) => tier)
  const fates = steps.map(({ id, to, fate, reworded }) => [id, to, fate, ...reworded.map(({ now }) => revisionOf(now))])
  const shown = [difference, fates, toRun, tiers, obstacle?.code]
  const state = stateToken(progress, shown)
  const under = (choices: Choices, isLenient: boolean) =>
    Effect.map(
      Object.keys(choices).length === 0 ? Effect.succeed(unchosen) : termsUnder(choices, isLenient),
      ({ proposal, transfer }) => ({ proposal: { flow, round: run.round, state, ...proposal }, transfer })
    )
  return { state, shown, under }
})

/** How many runs one call looks through. Each costs a rehearsal or two. */
const runsPerPage = 100

export const parkedRun = Effect.fnUntraced(function* (env: Environment, id: string, otherwise: RefusalCode) {
  const run = yield* findLiveRun(env, id)
  const isParked = run.owner === null && (run.status === "suspended" || run.status === "quarantined")
  return isParked ? run : yield* refusalFor(otherwise)
})

const termsOf = (env: Environment, run: ParkedRun, choices: Choices, isLenient: boolean) =>
  Effect.flatMap(examineRun(env, run), ({ under }) => under(choices, isLenient))

export interface AlikeQuery {
  readonly flow: string
  readonly difference: string
  readonly choices: Choices
  /** Only runs with a higher number are looked at. */
  readonly after: number
}

/** Looks through some of the flow's parked runs for those whose plans differ in this way. */
export const findAlike = Effect.fnUntraced(function* (env: Environment, query: AlikeQuery) {
  const { flow, difference, choices, after } = query
  const parked = yield* Effect.promise(() =>
    findParkedRuns(env.reader.client, { flow, after, fittingCode: env.registry.code }, runsPerPage)
  )
  const runs: Array<{ readonly id: string; readonly state: string }> = []
  for (const run of parked) {
    // A run whose record is damaged, or which the choices do not fit, has another difference.
    const terms = yield* Effect.exit(termsOf(env, run, choices, true))
    if (Exit.isSuccess(terms) && terms.value.transfer && terms.value.proposal.difference === difference) {
      runs.push({ id: run.id, state: terms.value.proposal.state })
    }
    yield* Effect.yieldNow
  }
  return { runs, next: parked.length === runsPerPage ? parked.at(-1)!.no : undefined }
})

export const previewAdoption = (env: Environment, id: string, choices: Choices) =>
  Effect.flatMap(parkedRun(env, id, "run_busy"), (run) =>
    Effect.map(termsOf(env, run, choices, false), ({ proposal }) => proposal)
  )

export type Proposal = Effect.Success<ReturnType<typeof previewAdoption>>
