/**
 * Fails a step that puts a durable wait under `Effect.race`, `Effect.timeout` or their kin. Such a wait suspends its
 * fiber, so the race would go to the other side, or the timeout start again at every wake, and neither is recorded.
 */
import * as Effect from "effect/Effect"
import { DurableWaitInRace } from "../../values/errors.ts"
import { sidesOf } from "./raceSides.ts"
import type { RunningStep, Round } from "../round/Round.ts"

const advice =
  "Put the wait itself, not a fork of it, in DurableDeferred.raceAll({ name, success, error, effects }), with a " +
  "DurableClock.sleep among the effects as the time limit, or use Node.race in the flow's body."

/** Release 0.1.0 let a step park in such a race, and its run must still be able to finish. */
export const wasParkedOn = ({ stored }: Round, { isReentry }: RunningStep, waitName: string): boolean =>
  isReentry && stored.waits.some(({ name, reason }) => name === waitName && reason !== null)

/** The whole step stops, or the other side of the race would go on and win. */
export const failRacedStep = (round: Round, step: RunningStep, waitName: string): Effect.Effect<never> => {
  const actionName = round.history.steps.get(step.key)?.attempts[0]?.data.action ?? step.key
  const message =
    `The action "${actionName}" waits for "${waitName}" inside Effect.race, Effect.timeout or the like, ` +
    `which cannot wait durably. ${advice}`
  step.refusal ??= new DurableWaitInRace({ actionName, message })
  step.fiber?.interruptUnsafe()
  return Effect.die(step.refusal)
}

/** Runs `wait`, unless it is one side of a race. */
export const refuseIfRaced = <A, E, R>(
  round: Round,
  waitName: string,
  wait: Effect.Effect<A, E, R>
): Effect.Effect<A, E, R> =>
  Effect.withFiber((fiber) => {
    const step = sidesOf(fiber)[0]?.step
    const mayWait = !step || round.waits.isDone(waitName) || wasParkedOn(round, step, waitName)
    return mayWait ? wait : failRacedStep(round, step, waitName)
  })
