/** Completing a deferred by its token, from anywhere. The first completion stands. */
import type * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type * as Schema from "effect/Schema"
import { FlowRuntime } from "../FlowRuntime/port.ts"
import type { DurableDeferred } from "./model.ts"
import { type Token, TokenInvalid, TokenParsed } from "./token.ts"

const runRetried = (flowName: string, executionId: string, deferredName: string) =>
  Effect.fail(
    new TokenInvalid({
      code: "run_retried",
      message:
        `The token's run has ended and was retried as "${executionId}", which has not been given this result. ` +
        "If this result holds for the retry too, send it again with this error's retryToken",
      retryToken: new TokenParsed({ flowName, executionId, deferredName }).asToken
    })
  )

/** Completes the deferred with an exit. */
export const done = <Success extends Schema.Constraint, Error extends Schema.Constraint>(
  self: DurableDeferred<Success, Error>,
  options: { readonly token: Token; readonly exit: Exit.Exit<Success["Type"], Error["Type"]> }
): Effect.Effect<void, TokenInvalid, FlowRuntime | Success["EncodingServices"] | Error["EncodingServices"]> =>
  Effect.flatMap(TokenParsed.parse(options.token), ({ flowName, executionId, deferredName }) =>
    deferredName === self.name
      ? FlowRuntime.use((runtime) =>
          runtime.deferredDone(self, { flowName, executionId, deferredName, exit: options.exit })
        ).pipe(
          Effect.flatMap((missed) => (missed ? runRetried(flowName, missed.retriedAs, deferredName) : Effect.void))
        )
      : new TokenInvalid({ code: "deferred_mismatch", message: `The token is not for the deferred "${self.name}"` })
  )

/** Completes the deferred with a value. */
export const succeed = <Success extends Schema.Constraint, Error extends Schema.Constraint>(
  self: DurableDeferred<Success, Error>,
  options: { readonly token: Token; readonly value: Success["Type"] }
): Effect.Effect<void, TokenInvalid, FlowRuntime | Success["EncodingServices"]> =>
  done(self, { token: options.token, exit: Exit.succeed(options.value) })

/** Completes the deferred with a typed failure. */
export const fail = <Success extends Schema.Constraint, Error extends Schema.Constraint>(
  self: DurableDeferred<Success, Error>,
  options: { readonly token: Token; readonly error: Error["Type"] }
): Effect.Effect<void, TokenInvalid, FlowRuntime | Error["EncodingServices"]> =>
  done(self, { token: options.token, exit: Exit.fail(options.error) })

/** Completes the deferred with a cause. */
export const failCause = <Success extends Schema.Constraint, Error extends Schema.Constraint>(
  self: DurableDeferred<Success, Error>,
  options: { readonly token: Token; readonly cause: Cause.Cause<Error["Type"]> }
): Effect.Effect<void, TokenInvalid, FlowRuntime | Error["EncodingServices"]> =>
  done(self, { token: options.token, exit: Exit.failCause(options.cause) })
