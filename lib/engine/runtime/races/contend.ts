/** An irreversible attempt or a child that works for one side of a join begins only with that join's leave. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import { CurrentContender } from "../../../flow/contest/Contender.ts"
import { suspend } from "../../../flow/Flow/suspension.ts"
import { FlowInstance } from "../../../flow/FlowRuntime/instance.ts"
import type { Attempt } from "../../../store/history.ts"
import { isRetryingInDoubt } from "../round/inDoubt.ts"
import { firstOf, type Round } from "../round/Round.ts"
import { CurrentStep } from "../round/RunningStep.ts"
import type { Dispatch } from "../step/identify.ts"

/** The join waits for an irreversible step that has begun, so it must not also hold back what that step does. */
const isInsideIrreversible = (round: Round, services: Context.Context<never>) => {
  for (let at = Context.get(services, CurrentStep); at; at = at.enclosing) {
    const step = round.history.steps.get(at.key)
    if (step && firstOf(step).tier === "irreversible") return true
  }
  return false
}

/** Called before the checks that may put off an irreversible step's first attempt. */
export const noteDispatch = (dispatch: Dispatch): Dispatch => {
  if (dispatch.action.tier === "irreversible") Context.get(dispatch.services, CurrentContender)?.noteDispatch()
  return dispatch
}

/** Gives nothing if the attempt may not begin now. `before` is how it was left, if it has begun. */
export const contendAttempt = <A>(
  { round, key, services }: Dispatch,
  before: Attempt | undefined,
  attempt: Effect.Effect<A>
): Effect.Effect<A | undefined> => {
  const contender = Context.get(services, CurrentContender)
  if (!contender || round.isUnwinding) return attempt
  // A join waits for a step in doubt, so it must not hold back the attempt that may settle that.
  const step = round.history.steps.get(key)
  const hasBegun = before ? before.state !== "cleared" : step !== undefined && isRetryingInDoubt(step)
  const isNew = !hasBegun && !isInsideIrreversible(round, services)
  // The round may have been halted while the attempt waited for leave.
  const unlessHalted = Effect.suspend((): Effect.Effect<A | undefined> => (round.isHalted ? Effect.undefined : attempt))
  return contender.run(isNew ? unlessHalted : attempt, isNew)
}

export const contendChild = <A, E>(
  round: Round,
  services: Context.Context<never>,
  executionId: string,
  child: Effect.Effect<A, E, FlowInstance>
): Effect.Effect<A, E, FlowInstance> => {
  const contender = Context.get(services, CurrentContender)
  if (!contender) return child
  const name = `Child/${executionId}`
  contender.noteChild(name)
  if (round.isHalted || round.waits.get(name) || isInsideIrreversible(round, services)) return child
  // Leave is asked for apart from the start, which may linger until the steps beside it have finished.
  return Effect.flatMap(contender.run(Effect.succeed(true), true), (isAdmitted) =>
    isAdmitted ? child : Effect.flatMap(FlowInstance, suspend)
  )
}
