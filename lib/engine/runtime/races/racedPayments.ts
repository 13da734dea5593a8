/**
 * Say a step puts a payment under `Effect.timeout`, and pays another way if that runs out. The payment is not stopped
 * halfway, so both would be made. Instead the step is entered again, and the payment's recorded result wins at once.
 */
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Latch from "effect/Latch"
import { mustNotRepeat } from "../../../flow/Action/inline.ts"
import { lastAttempt } from "../../../store/history.ts"
import { addToSet } from "../../values/maps.ts"
import type { Dispatch } from "../step/identify.ts"
import { type RaceSide, sidesOf } from "./raceSides.ts"

interface Payment {
  readonly side: RaceSide
  readonly ended: Latch.Latch
}

/** The irreversible attempts that are in flight, by the fiber that races them. */
const inFlight = new WeakMap<RaceSide["racer"], Set<Payment>>()

const rivalOf = (sides: ReadonlyArray<RaceSide>) =>
  sides.flatMap((own) => [...(inFlight.get(own.racer) ?? [])].filter(({ side }) => side !== own))[0]

/** An attempt that was cut off counts only if entering it again asks a person, and does not run it. */
const mayHavePaid = ({ round, key, action }: Dispatch) => {
  const step = round.history.steps.get(key)
  const last = step && lastAttempt(step)
  return last?.state === "outcome" ? last.data.ok : last?.state === "started" && mustNotRepeat(action)
}

const startOver = (sides: ReadonlyArray<RaceSide>) => {
  for (const { step } of sides) {
    if (step.mustFinish) continue
    step.startsOver = true
    step.fiber?.interruptUnsafe()
  }
}

const runOnSides = Effect.fnUntraced(function* <A>(
  dispatch: Dispatch,
  sides: ReadonlyArray<RaceSide>,
  attempt: Effect.Effect<A>
) {
  const { round, enclosing } = dispatch
  for (let rival = rivalOf(sides); rival; rival = rivalOf(sides)) {
    // If the rival's side wins, this one is interrupted here.
    const patience = Effect.andThen(rival.ended.await, Effect.sleep(round.env.gracePeriod))
    yield* Effect.raceAllFirst([Fiber.await(rival.side.fiber), patience])
    if (round.isHalted && !enclosing?.mustFinish) return undefined
  }
  const ended = Latch.makeUnsafe(false)
  const payments = sides.map((side): Payment => ({ side, ended }))
  for (const one of payments) addToSet(inFlight, one.side.racer, one)
  const end = Effect.sync(() => {
    for (const one of payments) inFlight.get(one.side.racer)!.delete(one)
    ended.openUnsafe()
  })
  const onLoss = () => Effect.sync(() => mayHavePaid(dispatch) && startOver(sides))
  return yield* attempt.pipe(Effect.onInterrupt(onLoss), Effect.ensuring(end))
})

/** Runs an irreversible attempt. Under one of Effect's races it first waits for any that another side has in flight. */
export const guardRacedPayment = <A>(dispatch: Dispatch, attempt: Effect.Effect<A>): Effect.Effect<A | undefined> =>
  Effect.withFiber((fiber) => {
    const sides = sidesOf(fiber)
    return sides.length === 0 ? attempt : runOnSides(dispatch, sides, attempt)
  })
