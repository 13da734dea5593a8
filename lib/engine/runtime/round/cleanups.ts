/** Finalizers live in memory. The journal notes who registered them, so that a run can show any that did not run. */
import type * as Scope from "effect/Scope"
import type { StepName } from "../../../store/entries.ts"
import { lastAttempt } from "../../../store/history.ts"
import { addToSet } from "../../values/maps.ts"
import type { Round } from "./Round.ts"

/** The steps whose finalizers are in each scope. */
const registrants = new WeakMap<Scope.Scope, Set<string>>()

/** Names the flow's own handler as if it were a step, since it can register finalizers too. */
export const handlerOf = ({ history }: Round): StepName => ({ key: "flow", action: history.opening.flow })

/** The round's scope, for a step that is about to put something in it. */
export const scopeFor = (round: Round, step: StepName): Scope.Closeable => {
  const { scope, history, journal } = round
  addToSet(registrants, scope, step.key)
  if (!round.isOver && !round.isUnwinding && !history.cleanups.has(step.key)) {
    history.cleanups.set(step.key, step)
    journal.note("cleanup", () => ({ ...step, rollback: false }))
  }
  return scope
}

export const noteLost = ({ history, journal }: Round, candidates: ReadonlyArray<StepName>): void => {
  const known = new Set(history.lostCleanups.map(({ key }) => key))
  const steps = candidates.filter(({ key }) => !known.has(key))
  history.lostCleanups.push(...steps)
  if (steps.length > 0) journal.note("cleanup_lost", () => ({ steps }))
}

/** Notes the finalizers lost in a restart. An unfinished step will register its own again, unless the round ends. */
export const noteLostCleanups = (round: Round, isEnding: boolean): void => {
  const { history, scope } = round
  const hasFinished = (key: string) =>
    history.steps.has(key) && lastAttempt(history.steps.get(key)!).state === "outcome"
  const absent = [...history.cleanups.values()].filter(({ key }) => !registrants.get(scope)?.has(key))
  noteLost(round, isEnding ? absent : absent.filter(({ key }) => hasFinished(key)))
}
