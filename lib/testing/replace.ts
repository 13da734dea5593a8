/** Turns a test's plain function into an action's implementation. */
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import { type AnyDeclared, implement } from "../flow/Action/declared.ts"
import { functionHandler } from "../flow/Action/handlers.ts"
import { Implementations } from "../flow/Action/Implementations.ts"
import type { Implementation } from "../flow/Action/model.ts"
import type { Step } from "../flow/Action/Step.ts"

/** An undeclared throw does what it would in the real code: it is retried under `implement`, and a defect under `toLayer`. */
export const replacementFor = (
  action: AnyDeclared,
  replacement: (payload: never, step: Step) => unknown
): Implementation => {
  // `signalbox test` checks no types, and the real code would run with no word said.
  if (!Predicate.hasProperty(action, "tier")) {
    throw new TypeError("replace takes an action. That of a flow with a prompt is flow.action.")
  }
  // An error is an Effect too, and one that is returned is dealt with as `implement` would.
  const asEffect = (result: unknown) => (Effect.isEffect(result) && !(result instanceof Error) ? result : undefined)
  const asFunction = functionHandler(action, replacement, { onResult: asEffect })
  const asEffectCode = functionHandler(action, replacement, { onResult: asEffect, onUndeclared: Effect.die })
  return implement(action, (payload) =>
    Effect.flatMap(Effect.serviceOption(Implementations), (table) => {
      const real = Option.getOrUndefined(table)?.get(action.name)
      return real && !real.isPlainFunction ? asEffectCode(payload) : asFunction(payload)
    })
  )
}
