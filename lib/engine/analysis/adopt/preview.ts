/** What adopting a changed plan would do, for one run or for many. */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { findParkedRuns, type ParkedRun } from "../../../store/queries/adoption.ts"
import type { Environment } from "../../runtime/Environment.ts"
import { type RefusalCode, refusalFor } from "../../values/refusals.ts"
import { findLiveRun } from "../openRun.ts"
import { examineRun } from "./examine.ts"
import type { Choices } from "./propose.ts"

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
