/**
 * Say one child has paid, and another is about to pay the same amount. If the loaded code would still have the first
 * child pay, there are two payments by design. If it would not, the payment has moved.
 */
import * as Effect from "effect/Effect"
import { isInUndo, type Step } from "../../../store/history.ts"
import { findRunAndAncestors } from "../../../store/queries/answers.ts"
import type { Reader } from "../../../store/Reader.ts"
import { openRound } from "../round/openRound.ts"
import { firstOf, type Round } from "../round/Round.ts"
import { detailOf } from "../round/Waits.ts"
import { inUntakenArm, replay } from "./replay.ts"

export interface RoundRef {
  readonly runNo: number
  readonly round: number
}

/** The round that started a run, the round that started that one's, and so on, each with the run that it started. */
export const roundsAbove = async (reader: Reader, runNo: number) =>
  (await findRunAndAncestors(reader.client, runNo)).flatMap((child) =>
    child.parentNo === null ? [] : [{ runNo: child.parentNo, round: child.parentRound!, child }]
  )

/** An earlier round, replayed on the loaded code. There is none if that gives it no plan. */
const replayed = Effect.fnUntraced(function* ({ env }: Round, { runNo, round }: RoundRef) {
  const run = yield* Effect.promise(() => env.reader.run({ no: runNo }))
  if (!run) return undefined
  const { address, stored, flow, registration } = yield* openRound(env, { ...run, round })
  // A handler of the user's own may do anything between its steps, so it is not run.
  const made = registration?.build && (yield* replay(env, address, stored, registration, { asksAgain: true }))
  return { flow, round: made?.round.nodes.plan && made.round, isLoaded: registration !== undefined }
})

/** Edits move addresses, so calls are counted, leaving out those in arms that the replay did not take. */
const hasCalls = ({ nodes }: Round, callee: string, count: number) => {
  const isPassedBy = inUntakenArm(nodes)
  return (
    nodes.plan!.nodes.filter(({ action }, at) => action === callee && !isPassedBy(at) && !isInUndo(nodes.plan!, at))
      .length >= count
  )
}

const comesToStep = (round: Round, step: Step) => {
  const { action } = firstOf(step)
  const isRefused =
    round.quarantine?.cause === "plan_changed" && round.quarantine.steps?.some(({ key }) => key === step.key)
  if (round.reached.get(step.key)?.name === action) return !isRefused || firstOf(step).tier !== "irreversible"
  const begun = [...round.stepAt.values()].filter((other) => firstOf(other).action === action)
  return hasCalls(round, action, Math.max(begun.length, 1))
}

const comesToChild = (round: Round, childNo: number) => {
  const wait = round.waits.all().find((other) => other.childNo === childNo)
  // A run that a step's own code started is in no plan.
  if (!wait || ![...round.childAt.values()].includes(wait.name) || round.reached.has(wait.name)) return true
  const { subject } = detailOf(wait)
  const begun = [...round.childAt.values()].filter((name) => detailOf(round.waits.get(name)!).subject === subject)
  return hasCalls(round, subject!, begun.length)
}

/** Whether the loaded code gives that round a plan with no call at all to the step's action, in any arm. */
export const hasLostCall = (current: Round, roundRef: RoundRef, step: Step): Effect.Effect<boolean> =>
  Effect.map(replayed(current, roundRef), (earlier) => {
    const plan = earlier?.round?.nodes.plan
    return plan?.nodes.every(({ action }, at) => action !== firstOf(step).action || isInUndo(plan, at)) ?? false
  })

/** Whether the loaded code, given what that round was given, would still come to `step`, the outermost around the call. */
export const stillMakesCall = Effect.fnUntraced(function* (
  current: Round,
  roundRef: RoundRef,
  step: Step,
  isOtherCode: boolean
) {
  const { reader } = current.env
  const earlier = yield* replayed(current, roundRef)
  if (!earlier) return true
  // With no plan to look at, the call is assumed to remain only if the code or the flow is the same.
  if (!earlier.round) return earlier.isLoaded && (!isOtherCode || earlier.flow === current.history.opening.flow)
  if (!comesToStep(earlier.round, step)) return false
  if (roundRef.round > 0 && earlier.flow !== current.history.opening.flow) {
    const before = yield* replayed(current, { ...roundRef, round: roundRef.round - 1 })
    if (before?.round && !hasCalls(before.round, earlier.flow, 1)) return false
  }

  // This run's own ancestors are checked by their own drives, and need no replay here.
  const own = { runNo: current.address.lease.runNo, round: current.address.ordinal }
  const ownLine = [own, ...(yield* Effect.promise(() => roundsAbove(reader, own.runNo)))]
  for (const above of yield* Effect.promise(() => roundsAbove(reader, roundRef.runNo))) {
    if (
      ownLine.some(({ runNo, round }) => runNo === above.child.no || (runNo === above.runNo && round === above.round))
    )
      break
    const parent = yield* replayed(current, above)
    if (parent?.round && !comesToChild(parent.round, above.child.no)) return false
  }
  return true
})
