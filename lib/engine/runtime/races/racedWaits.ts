/**
 * A durable wait suspends only its own fiber, which goes wrong once a step's code has several. Under `Effect.race`,
 * `Effect.timeout` or their kin the other side would win, or the timeout start again at every wake, so the step fails.
 * Whoever joins a fork would see an interruption and carry on, so a forked fiber stays as it is until:
 *
 * - the step's own fiber waits for it, and then the whole step suspends;
 * - one side of a race waits for it, and then the step fails;
 * - its wait is over, and then the step suspends and is entered again at once.
 */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import { othersDone } from "../../../flow/Flow/suspension.ts"
import { FlowInstance } from "../../../flow/FlowRuntime/instance.ts"
import type { Instance } from "../../../flow/strand.ts"
import { DurableWaitInRace } from "../../values/errors.ts"
import type { Round } from "../round/Round.ts"
import { CurrentStep, type RunningStep } from "../round/RunningStep.ts"
import { onNewWaiter, sidesOf, waitersOf } from "./raceSides.ts"

const advice =
  "Put the wait itself, not a fork of it, in DurableDeferred.raceAll({ name, success, error, effects }), with a " +
  "DurableClock.sleep among the effects as the time limit, or use Node.race in the flow's body."

/** Release 0.1.0 let a step park in such a race, and its run must still be able to finish. */
const wasParkedOn = ({ stored }: Round, { isReentry }: RunningStep, waitName: string): boolean =>
  isReentry && stored.waits.some(({ name, reason }) => name === waitName && reason !== null)

/** The whole step stops, or the other side of the race would go on and win. */
const failRacedStep = (round: Round, step: RunningStep, waitName: string): Effect.Effect<never> => {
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

/** Gives a latch that opens when a further fiber of the step is waited for, a wait is over, or the round halts. */
const watch = Effect.fnUntraced(function* (round: Round, step: RunningStep, awaiting: ReadonlySet<string>) {
  const changed = Latch.makeUnsafe(false)
  const stopListening = onNewWaiter(step, () => changed.openUnsafe())
  yield* Effect.addFinalizer(() => Effect.sync(stopListening))
  for (const end of [round.waits.awaitAny(awaiting), round.halted.await]) {
    yield* Effect.forkScoped(Effect.andThen(end, changed.open))
  }
  return changed
})

/** Returns once the step's own fiber waits for this one or the round halts, and gives `over` if the wait ends first. */
const untilJoined = Effect.fnUntraced(function* (round: Round, step: RunningStep, instance: Instance) {
  const { awaiting, fiber: top } = instance
  const fiber = yield* Effect.fiber
  // A member of a `raceAll` has an instance of its own, and cannot park on a wait that began outside it.
  const isRaced = (waiter: typeof fiber) =>
    sidesOf(waiter).length > 0 || Context.getOrUndefined(waiter.context, FlowInstance) !== instance
  // An `Effect.all` waits for its members only once it has started them all.
  yield* Effect.yieldNow
  let changed: Latch.Latch | undefined
  while (awaiting && !round.isHalted) {
    changed?.closeUnsafe()
    const waiters = waitersOf(step, fiber, top!)
    if ([...waiters].some(isRaced)) return yield* failRacedStep(round, step, [...awaiting].at(-1)!)
    if (waiters.has(top!)) break
    if ([...awaiting].some((name) => round.waits.isDone(name))) return "over"
    if (changed) yield* changed.await
    else changed = yield* watch(round, step, awaiting)
  }
  return undefined
}, Effect.scoped)

/** A race lets two kinds of wait through: a backoff, and one that release 0.1.0 has parked on. */
const isLetThrough = (round: Round, step: RunningStep, { awaiting }: Instance, isOnSide: boolean) =>
  isOnSide || (!round.history.opening.strict && [...(awaiting ?? [])].some((name) => wasParkedOn(round, step, name)))

export const suspendFromFork = Effect.fnUntraced(function* (round: Round, services: Context.Context<FlowInstance>) {
  const instance = Context.get(services, FlowInstance)
  const step = Context.get(services, CurrentStep)
  const isOnSide = sidesOf(yield* Effect.fiber).length > 0
  if (!step || (!round.isHalted && isLetThrough(round, step, instance, isOnSide))) {
    return yield* othersDone(instance.actionState)
  }
  // What is in flight beside a fork that nobody joins may be the very timer that its wait has beaten.
  if ((yield* untilJoined(round, step, instance)) !== "over") yield* othersDone(instance.actionState)
  instance.suspended = true
  instance.fiber?.interruptUnsafe()
})
