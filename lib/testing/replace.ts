/** Turns a test's plain function into an action's implementation. */
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import { type AnyDeclared, implement } from "../flow/Action/declared.ts"
import type { Implementation } from "../flow/Action/model.ts"

/** What it throws is the action's typed failure if it fits the error schema, and otherwise a defect. */
export const replacementFor = (action: AnyDeclared, replacement: (payload: never) => unknown): Implementation => {
  // `signalbox test` checks no types, and the real code would run with no word said.
  if (!Predicate.hasProperty(action, "tier")) {
    throw new TypeError("replace takes an action. That of a flow with a prompt is flow.action.")
  }
  const isTyped = Schema.is(action.errorSchema)
  return implement(action, (payload) =>
    Effect.tryPromise({ try: async () => replacement(payload), catch: (thrown) => thrown }).pipe(
      Effect.catch((thrown) => (isTyped(thrown) ? Effect.fail(thrown) : Effect.die(thrown))),
      Effect.flatMap((result) => (Effect.isEffect(result) ? result : Effect.succeed(result)))
    )
  )
}
