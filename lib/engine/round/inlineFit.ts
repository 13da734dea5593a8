/** Steps dispatched by code, and not by a node, have no address. They are checked against their neighbours as they come. */
import { outermostKey } from "../../store/carried.ts"
import { lastAttempt, type Step } from "../../store/history.ts"
import type { Dispatch } from "./identify.ts"
import { firstOf, type Round } from "./Round.ts"

const recordedInline = new WeakMap<Round, Map<string | undefined, Set<Step>>>()

/** The recorded inline steps that this pass has not come to, by the step that dispatched them. */
const unreachedByParent = (round: Round) => {
  const known = recordedInline.get(round)
  if (known) return known
  const byParent = new Map<string | undefined, Set<Step>>()
  for (const step of round.history.steps.values()) {
    const { parent, action } = firstOf(step)
    const isRetired = round.history.carried.retired.has(outermostKey(round.history.steps, step.key))
    if ((parent === undefined && step.nodeId !== undefined) || action.startsWith("system/") || isRetired) continue
    byParent.set(parent, (byParent.get(parent) ?? new Set<Step>()).add(step))
  }
  recordedInline.set(round, byParent)
  return byParent
}

/** A race that has been decided does not replay its members. */
const isInDecidedRace = ({ waits }: Round, step: Step) => {
  const { site } = firstOf(step)
  return site !== undefined && waits.all().some(({ name, state }) => state === "done" && site.includes(`/${name}/`))
}

function* unreachedUnder(round: Round, parent: string | undefined): Generator<Step> {
  const steps = unreachedByParent(round).get(parent) ?? new Set<Step>()
  for (const step of steps) {
    if (round.reached.has(step.key) || isInDecidedRace(round, step)) steps.delete(step)
    else yield step
  }
}

/** A recorded step beside this one, or beside a step around it, that the pass has not come to: the code has changed. */
export const passedOver = (dispatch: Dispatch): Step | undefined => {
  const { round, nodeId } = dispatch
  for (let at: Pick<Dispatch, "enclosing" | "pass"> | undefined = dispatch; at; at = at.enclosing) {
    if (!at.enclosing && nodeId !== undefined) return undefined
    const { pass } = at
    for (const step of unreachedUnder(round, at.enclosing?.key)) {
      if (step.attempts.some(({ data }) => data.pass === pass)) return step
    }
  }
  return undefined
}

/** Whether code that has yet to go on may still meet recorded steps that it has not shown it fits. */
export const hasUncheckedSteps = (round: Round): boolean =>
  round.history.carried.ahead.size > 0 ||
  [...unreachedByParent(round).keys()].some((parent) => {
    const around = parent === undefined ? undefined : round.history.steps.get(parent)
    return (!around || lastAttempt(around).state !== "outcome") && !unreachedUnder(round, parent).next().done
  })
