/** Knows which fibers of a step's code run under `Effect.race`, `Effect.timeout` or their kin, and which wait for which. */
import * as Context from "effect/Context"
import * as Fiber from "effect/Fiber"
import { constVoid } from "effect/Function"
import * as Supervisor from "effect/Supervisor"
import { getOrCreate } from "../../values/maps.ts"
import { CurrentStep, type RunningStep } from "../round/RunningStep.ts"

type AnyFiber = Fiber.Fiber<unknown, unknown>

export interface RaceSide {
  /** The step whose code began the race, and the fiber that did. */
  readonly step: RunningStep
  readonly racer: AnyFiber
  readonly fiber: AnyFiber
}

const sides = new WeakMap<AnyFiber, ReadonlyArray<RaceSide>>()

/** The side of each race that a fiber runs in, innermost first. */
export const sidesOf = (fiber: AnyFiber): ReadonlyArray<RaceSide> => sides.get(fiber) ?? []

/** The fibers of one step that are blocked on other fibers, and who is told when there is a further one. */
const blocked = new WeakMap<RunningStep, { fibers: Map<AnyFiber, Iterable<unknown>>; listeners: Set<() => void> }>()

const blockedIn = (step: RunningStep) =>
  getOrCreate(blocked, step, () => ({ fibers: new Map(), listeners: new Set<() => void>() }))

/** The fibers up to `top` that wait for this one, directly or through others: by a join, a race or an `Effect.all`. */
export const waitersOf = (step: RunningStep, fiber: AnyFiber, top: AnyFiber): ReadonlySet<AnyFiber> => {
  const found = new Set([fiber])
  for (const awaited of found) {
    if (awaited === top) continue
    for (const [waiter, targets] of blockedIn(step).fibers) {
      if (targets instanceof Set ? targets.has(awaited) : [...targets].includes(awaited)) found.add(waiter)
    }
  }
  found.delete(fiber)
  return found
}

/** Calls `listener` whenever a fiber of the step has begun to wait for another. Gives the way to stop that. */
export const onNewWaiter = (step: RunningStep, listener: () => void): (() => void) => {
  blockedIn(step).listeners.add(listener)
  return () => void blockedIn(step).listeners.delete(listener)
}

// Effect's races give their sides no parent fiber, and the very context of the fiber that races them. Every fork,
// `Effect.all` and `Effect.forEach` names a parent, and a new root fiber has a context of its own.
const raceWatcher: Supervisor.Supervisor = {
  onStart: (fiber, parent) => {
    const racer = parent ? undefined : Fiber.getCurrent()
    const step = racer?.context === fiber.context ? Context.get(fiber.context, CurrentStep) : undefined
    const around = step && racer ? [{ step, racer, fiber }, ...sidesOf(racer)] : parent && sides.get(parent)
    if (around) sides.set(fiber, around)
  },
  onEnd: constVoid,
  onBlock: (fiber, on) => {
    const targets = Fiber.isFiber(on) ? [on] : on instanceof Set || Array.isArray(on) ? on : undefined
    const step = targets && fiber.getRef(CurrentStep)
    if (!step) return
    const { fibers, listeners } = blockedIn(step)
    fibers.set(fiber, targets)
    // A supervisor must not wake a fiber itself.
    for (const listener of listeners) queueMicrotask(listener)
  },
  onUnblock: (fiber) => {
    const step = fiber.getRef(CurrentStep)
    if (step) blocked.get(step)?.fibers.delete(fiber)
  }
}

const watching = new WeakSet<Supervisor.Supervisor>([raceWatcher])

/** Makes the fibers under these services known to `sidesOf` and `waitersOf`. */
export const watchRaces = <R>(services: Context.Context<R>): Context.Context<R> => {
  const present = Context.get(services, Supervisor.Supervisor)
  if (present && watching.has(present)) return services
  const combined = present ? Supervisor.combine(present, raceWatcher) : raceWatcher
  watching.add(combined)
  return Context.add(services, Supervisor.Supervisor, combined)
}
