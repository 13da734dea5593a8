/**
 * Suspends a step from a fiber that its code has forked. If only that fiber stopped, whoever joins it would see an
 * interruption and carry on, and a timer would win over a deferred that came first. So the fiber stays as it is until:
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
import { CurrentStep, type Round } from "../round/Round.ts"
import { failRacedStep, wasParkedOn } from "./racedWaits.ts"
import { onNewWaiter, sidesOf, waitersOf } from "./raceSides.ts"

export const suspendFromFork = Effect.fnUntraced(function* (round: Round, services: Context.Context<FlowInstance>) {
  const instance = Context.get(services, FlowInstance)
  const step = Context.get(services, CurrentStep)
  const fiber = yield* Effect.fiber
  const awaiting = instance.awaiting ?? new Set<string>()
  const top = instance.fiber
  if (!step || !top) return yield* othersDone(instance.actionState)
  // A race lets two kinds of wait through: a backoff, and one that release 0.1.0 has parked on.
  const isOld = !round.history.opening.strict && [...awaiting].some((name) => wasParkedOn(round, step, name))
  if (!round.isHalted && (isOld || sidesOf(fiber).length > 0)) return yield* othersDone(instance.actionState)

  // An `Effect.all` waits for its members only once it has started them all.
  yield* Effect.yieldNow
  const changed = Latch.makeUnsafe(false)
  const stopListening = onNewWaiter(step, () => changed.openUnsafe())
  yield* Effect.addFinalizer(() => Effect.sync(stopListening))
  for (const end of [round.waits.awaitAny(awaiting), round.halted.await]) {
    yield* Effect.forkScoped(Effect.andThen(end, changed.open))
  }
  const isOver = () => [...awaiting].some((name) => round.waits.isDone(name))
  // A member of a `raceAll` has an instance of its own, and cannot park on a wait that began outside it.
  const isRaced = (waiter: typeof fiber) =>
    sidesOf(waiter).length > 0 || Context.getOrUndefined(waiter.context, FlowInstance) !== instance
  let isJoined = false
  while (!isJoined && !round.isHalted && awaiting.size > 0) {
    changed.closeUnsafe()
    const waiters = waitersOf(step, fiber, top)
    if ([...waiters].some(isRaced)) return yield* failRacedStep(round, step, [...awaiting].at(-1)!)
    isJoined = waiters.has(top)
    if (isOver()) break
    if (!isJoined) yield* changed.await
  }
  // What is in flight beside a fork that nobody joins may be the very timer that its wait has beaten.
  if (isJoined || round.isHalted || !isOver()) yield* othersDone(instance.actionState)
  instance.suspended = true
  top.interruptUnsafe()
}, Effect.scoped)
