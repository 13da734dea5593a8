/**
 * Rollbacks live in memory, so the journal notes each one when it is registered and again when it has run. A run that
 * fails or is cancelled owes those with no second note, whether they were lost with a process, died or tried to park.
 */
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { MissedRollback } from "../../../store/entries.ts"
import { addToSet } from "../../values/maps.ts"
import { handlerOf } from "./cleanups.ts"
import { firstOf, type Round } from "./Round.ts"

/** The ids of the rollbacks that are in each scope. */
const inMemory = new WeakMap<Scope.Scope, Set<string>>()

/** `stepKey` is the step whose body registers it, unless the flow's own handler does. */
export const noteRollback = (round: Round, id: string, stepKey: string | undefined): void => {
  const { scope, history, journal } = round
  // A rollback registered by another rollback runs at once, as part of that one.
  if (round.isUnwinding) return
  addToSet(inMemory, scope, id)
  if (history.rollbacks.has(id)) return
  const step = stepKey === undefined ? undefined : history.steps.get(stepKey)
  const name = step ? { key: step.key, action: firstOf(step).action } : handlerOf(round)
  history.rollbacks.set(id, name)
  journal.note("cleanup", () => ({ ...name, rollback: id }))
}

/** It is durable before the next rollback begins, so that after a crash nobody is asked to undo this one again. */
export const noteRollbackRan = ({ history, journal }: Round, id: string): Effect.Effect<void> => {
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
