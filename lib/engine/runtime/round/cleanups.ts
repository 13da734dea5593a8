/** Finalizers live in memory. The journal notes who registered them, so that a run can show any that did not run. */
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { MissedRollback, StepName } from "../../../store/entries.ts"
import { lastAttempt } from "../../../store/history.ts"
import { addToSet } from "../../values/maps.ts"
import { firstOf, type Round } from "./Round.ts"

/** The steps whose finalizers are in each scope. */
const registrants = new WeakMap<Scope.Scope, Set<string>>()

/** Names the flow's own handler as if it were a step, since it can register finalizers too. */
export const handlerOf = ({ history }: Round): StepName => ({ key: "flow", action: history.opening.flow })

/** The round's scope, for a step that is about to put something in it. */
export const scopeFor = (round: Round, step: StepName): Scope.Closeable => {
  // What is in the scope outlasts the item of a loop that put it there, so these entries are the round's own.
  const { scope, history, journal } = round.top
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
  const hasFinished = (key: string) => {
    const step = round.holderOf(key)?.history.steps.get(key)
    // The steps of a loop's finished items are not in memory.
    return step ? lastAttempt(step).state === "outcome" : round.loops.size > 0 && key !== handlerOf(round).key
  }
  const absent = [...history.cleanups.values()].filter(({ key }) => !registrants.get(scope)?.has(key))
  noteLost(round, isEnding ? absent : absent.filter(({ key }) => hasFinished(key)))
}

/**
 * The ids of the rollbacks that are in each scope. The journal notes each one when it is registered and again when it
 * has run. A run that fails or is cancelled owes those with no second note.
 */
const inMemory = new WeakMap<Scope.Scope, Set<string>>()

/** `stepKey` is the step whose body registers it, unless the flow's own handler does. */
export const noteRollback = (round: Round, id: string, stepKey: string | undefined): void => {
  const { scope, history } = round
  // A rollback registered by another rollback runs at once, as part of that one.
  if (round.isUnwinding) return
  addToSet(inMemory, scope, id)
  if (history.rollbacks.has(id)) return
  const step = stepKey === undefined ? undefined : history.steps.get(stepKey)
  const name = step ? { key: step.key, action: firstOf(step).action } : handlerOf(round)
  history.rollbacks.set(id, name)
  round.top.journal.note("cleanup", () => ({ ...name, rollback: id }))
}

/** It is durable before the next rollback begins, so that after a crash nobody is asked to undo this one again. */
export const noteRollbackRan = ({ top: { history, journal } }: Round, id: string): Effect.Effect<void> => {
  const name = history.rollbacks.get(id)
  if (!name) return Effect.void
  history.rollbacks.delete(id)
  return Effect.asVoid(journal.record("cleanup", { ...name, rollback: id, hasRun: true }))
}

/** The steps with a rollback that has not run. Call it once the round has unwound, and its lost cleanups are noted. */
export const missedRollbacks = ({ history, scope }: Round): Array<MissedRollback> => {
  const missed = new Map<string, MissedRollback>()
  for (const step of history.lostCleanups) {
    if (history.mayHaveRollbacks.has(step.key)) missed.set(step.key, { ...step, why: "lost" })
  }
  for (const [id, step] of history.rollbacks) {
    missed.set(step.key, { ...step, why: inMemory.get(scope)?.has(id) ? "failed" : "lost" })
  }
  return [...missed.values()]
}
