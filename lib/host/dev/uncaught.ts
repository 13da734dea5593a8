/** Errors that nothing catches, which must not end a server whose code is still being written. */
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"

/**
 * While the scope is open, such errors go to `hear` and to no listener. The host's would exit, and Next's, which it
 * adds again as it serves, would print them unescaped.
 */
export const divertUncaught = (hear: (error: unknown) => void): Effect.Effect<void, never, Scope.Scope> =>
  Effect.suspend(() => {
    const emitter: NodeJS.EventEmitter = process
    const emit = emitter.emit.bind(process)
    emitter.emit = (event: string | symbol, ...values: Array<unknown>) => {
      if (event !== "uncaughtException" && event !== "unhandledRejection") return emit(event, ...values)
      hear(values[0])
      return true
    }
    return Effect.addFinalizer(() => Effect.sync(() => (emitter.emit = emit)))
  })
