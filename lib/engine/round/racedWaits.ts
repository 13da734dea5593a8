/**
 * Fails a step that puts a durable wait under `Effect.race`, `Effect.timeout` or their kin. Such a wait suspends its
 * fiber, so the race would go to the other side, or the timeout start again at every wake, and neither is recorded.
 */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import { constVoid } from "effect/Function"
import * as Supervisor from "effect/Supervisor"
import { DurableWaitInRace } from "../errors.ts"
import { CurrentStep, type Enclosing, type Round } from "./Round.ts"

/** The step whose code began the race that a fiber runs in. */
const racingIn = new WeakMap<Fiber.Fiber<unknown, unknown>, Enclosing>()

// Effect's races give their sides no parent fiber, and the very context of the fiber that races them. Every fork,
// `Effect.all` and `Effect.forEach` names a parent, and a new root fiber has a context of its own.
const raceWatcher: Supervisor.Supervisor = {
  onStart: (fiber, parent) => {
    const isSide = parent === undefined && Fiber.getCurrent()?.context === fiber.context
    const step = isSide ? Context.get(fiber.context, CurrentStep) : parent && racingIn.get(parent)
    if (step) racingIn.set(fiber, step)
  },
  onEnd: constVoid,
  onBlock: constVoid,
  onUnblock: constVoid
}

const watching = new WeakSet<Supervisor.Supervisor>([raceWatcher])

/** Makes the fibers under these services known to `refuseIfRaced`. */
export const watchRaces = <R>(services: Context.Context<R>): Context.Context<R> => {
  const present = Context.get(services, Supervisor.Supervisor)
  if (present && watching.has(present)) return services
  const combined = present ? Supervisor.combine(present, raceWatcher) : raceWatcher
  watching.add(combined)
  return Context.add(services, Supervisor.Supervisor, combined)
}

const advice =
  "Race with DurableDeferred.raceAll({ name, success, error, effects }), with a DurableClock.sleep among the " +
  "effects as the time limit, or use Node.race in the flow's body."

/** Release 0.1.0 let a step park in such a race, and its run must still be able to finish. */
const wasParkedOn = ({ stored }: Round, { isReentry }: Enclosing, waitName: string) =>
  isReentry && stored.waits.some(({ name, reason }) => name === waitName && reason !== null)

/** Runs `wait`, unless it is one side of a race. Then the whole step stops, or the other side would go on and win. */
export const refuseIfRaced = <A, E, R>(
  round: Round,
  waitName: string,
  wait: Effect.Effect<A, E, R>
): Effect.Effect<A, E, R> =>
  Effect.withFiber((fiber) => {
    const step = racingIn.get(fiber)
    if (!step || round.waits.isDone(waitName) || wasParkedOn(round, step, waitName)) return wait
    const actionName = round.history.steps.get(step.key)?.attempts[0]?.data.action ?? step.key
    const message =
      `The action "${actionName}" waits for "${waitName}" inside Effect.race, Effect.timeout or the like, ` +
      `which cannot wait durably. ${advice}`
    step.refusal ??= new DurableWaitInRace({ actionName, message })
    step.fiber?.interruptUnsafe()
    return Effect.die(step.refusal)
  })
