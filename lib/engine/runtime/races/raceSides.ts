/** Knows which fibers of a step's code run under `Effect.race`, `Effect.timeout` or their kin. */
import * as Context from "effect/Context"
import * as Fiber from "effect/Fiber"
import { constVoid } from "effect/Function"
import * as Supervisor from "effect/Supervisor"
import { CurrentStep, type Enclosing } from "../round/Round.ts"

type AnyFiber = Fiber.Fiber<unknown, unknown>

export interface RaceSide {
  /** The step whose code began the race, and the fiber that did. */
  readonly step: Enclosing
  readonly racer: AnyFiber
  readonly fiber: AnyFiber
}

const sides = new WeakMap<AnyFiber, ReadonlyArray<RaceSide>>()

/** The side of each race that a fiber runs in, innermost first. */
export const sidesOf = (fiber: AnyFiber): ReadonlyArray<RaceSide> => sides.get(fiber) ?? []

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
  onBlock: constVoid,
  onUnblock: constVoid
}

const watching = new WeakSet<Supervisor.Supervisor>([raceWatcher])

/** Makes the fibers under these services known to `sidesOf`. */
export const watchRaces = <R>(services: Context.Context<R>): Context.Context<R> => {
  const present = Context.get(services, Supervisor.Supervisor)
  if (present && watching.has(present)) return services
  const combined = present ? Supervisor.combine(present, raceWatcher) : raceWatcher
  watching.add(combined)
  return Context.add(services, Supervisor.Supervisor, combined)
}
