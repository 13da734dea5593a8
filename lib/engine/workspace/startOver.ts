/** An `interruptRetryPolicy` runs a body again inside one attempt. A compensable one gets its workspace back first. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Schedule from "effect/Schedule"
import { type Definition, inline } from "../../flow/Action/inline.ts"
import type { AnyWithProps } from "../../flow/Action/model.ts"

/** Undoes what the running step has written so far. */
export const StartOver = Context.Reference<Effect.Effect<void>>("signalbox/Workspace/StartOver", {
  defaultValue: () => Effect.void
})

export const startingOver = (action: AnyWithProps): AnyWithProps =>
  action.tier === "compensable" && action.interruptRetryPolicy
    ? inline({
        ...(action as AnyWithProps & Definition),
        interruptRetryPolicy: Schedule.tap(action.interruptRetryPolicy, () => Effect.flatten(StartOver))
      })
    : action
