/** A step that code dispatches has no node to compare, so it is checked against the recorded steps beside it. */
import type * as Fiber from "effect/Fiber"
import { memoize } from "effect/Function"
import { outermostKey } from "../../../store/carried.ts"
import { lastAttempt, type Step } from "../../../store/history.ts"
import { firstOf, mayHaveActed, type Round } from "../round/Round.ts"
import type { Dispatch } from "../step/identify.ts"

/** A race that has been decided does not replay its members. */
const isInDecidedRace = ({ waits }: Round, step: Step) => {
  const { site } = firstOf(step)
  return site !== undefined && waits.all().some(({ name, state }) => state === "done" && site.includes(`/${name}/`))
}

/** Whether code that goes on as it did before must come to this step again. */
const mustBeReached = (round: Round, step: Step) => {
  const { steps, carried } = round.history
  const isLeftBehind = carried.retired.has(outermostKey(steps, step.key))
  return step.kind === "user" && !isLeftBehind && !isInDecidedRace(round, step)
}

const isOfHandler = (step: Step) => firstOf(step).parent === undefined && step.nodeId === undefined

const handlerKeysOf = memoize(
  ({ history }: Round) => new Set([...history.steps.values()].filter(isOfHandler).map(({ key }) => key))
)

/** The recorded steps of a flow's own handler that it has not reached this time. */
const handlerSteps = (round: Round) => {
  const keys = handlerKeysOf(round)
  for (const key of keys) if (round.reached.has(key)) keys.delete(key)
  return keys
}

const didAnything = (round: Round, step: Step | undefined): boolean =>
  step !== undefined &&
  (mayHaveActed(step) ||
    [...(round.stepsInside.get(step.key) ?? [])].some((key) => didAnything(round, round.history.steps.get(key))))

/**
 * Finds a recorded step that the code has skipped on its way to this one, at this depth or an outer one. Unchanged code
 * may skip one too, say by reading the clock. That counts only if the step had an irreversible effect, and no forked
 * fiber could still reach it.
 */
export const findSkippedStep = (dispatch: Dispatch, fiber: Fiber.Fiber<unknown, unknown>): Step | undefined => {
  const { round, nodeId } = dispatch
  const isSequential = dispatch.enclosing?.fiber === fiber
  for (let at: Pick<Dispatch, "enclosing" | "pass"> | undefined = dispatch; at; at = at.enclosing) {
    if (!at.enclosing && nodeId !== undefined) return undefined
    const { pass, enclosing } = at
    const unreached = enclosing ? enclosing.unreached : handlerSteps(round)
    for (const key of unreached ?? []) {
      const step = round.history.steps.get(key)
      if (!step || !mustBeReached(round, step)) unreached!.delete(key)
      else if (step.attempts.some(({ data }) => data.pass === pass)) {
        const { code } = firstOf(step)
        const hasChanged = code === undefined ? round.hasNewCode : code !== round.fingerprint
        if (hasChanged || (isSequential && at === dispatch && didAnything(round, step))) return step
      }
    }
  }
  return undefined
}

/** Whether there are recorded steps that the loaded code has not reached yet, and so may still not fit. */
export const hasUncheckedSteps = (round: Round): boolean => {
  const { steps, carried } = round.history
  const items = [...round.loops.values()].flatMap((loop) => [...loop.items.values()])
  const isUnchecked = (step: Step) => {
    const { parent, code } = firstOf(step)
    const around = steps.get(parent ?? "")
    const mayGoOn = around ? lastAttempt(around).state !== "outcome" : step.nodeId === undefined
    return mayGoOn && code === undefined && !round.reached.has(step.key) && mustBeReached(round, step)
  }
  return carried.ahead.size > 0 || [...steps.values()].some(isUnchecked) || items.some(hasUncheckedSteps)
}
