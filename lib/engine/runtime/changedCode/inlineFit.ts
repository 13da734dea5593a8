/** Steps dispatched by code, and not by a node, have no address. They are checked against their neighbours as they come. */
import type * as Fiber from "effect/Fiber"
import { outermostKey } from "../../../store/carried.ts"
import { lastAttempt, type Step } from "../../../store/history.ts"
import type { Dispatch } from "../step/identify.ts"
import { firstOf, mayHaveActed, type Round } from "../round/Round.ts"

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

const unreachedByHandler = new WeakMap<Round, Set<string>>()

/** The recorded steps of a flow's own handler that this pass has not come to. */
const handlerSteps = (round: Round) => {
  const isOfHandler = (step: Step) => firstOf(step).parent === undefined && step.nodeId === undefined
  const keys =
    unreachedByHandler.get(round) ??
    new Set([...round.history.steps.values()].filter(isOfHandler).map(({ key }) => key))
  unreachedByHandler.set(round, keys)
  for (const key of keys) if (round.reached.has(key)) keys.delete(key)
  return keys
}

const didAnything = (round: Round, step: Step | undefined): boolean =>
  step !== undefined &&
  (mayHaveActed(step) ||
    [...(round.stepsInside.get(step.key) ?? [])].some((key) => didAnything(round, round.history.steps.get(key))))

/**
 * A recorded step beside this one, or beside a step around it, that the code has not come to this time.
 * Unchanged code may go another way too, as when it reads the clock. That matters only if it passes over an effect, and
 * is certain only while it has forked no fiber that may yet come to the step.
 */
export const passedOver = (dispatch: Dispatch, fiber: Fiber.Fiber<unknown, unknown>): Step | undefined => {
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

/** Whether code that has yet to go on may still meet recorded steps that it has not shown it fits. */
export const hasUncheckedSteps = (round: Round): boolean => {
  const { steps, carried } = round.history
  const isUnchecked = (step: Step) => {
    const { parent, code } = firstOf(step)
    const around = steps.get(parent ?? "")
    const mayGoOn = around ? lastAttempt(around).state !== "outcome" : step.nodeId === undefined
    return mayGoOn && code === undefined && !round.reached.has(step.key) && mustBeReached(round, step)
  }
  return carried.ahead.size > 0 || [...steps.values()].some(isUnchecked)
}
