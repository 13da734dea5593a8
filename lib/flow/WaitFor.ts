/** The step that waits for a signal from outside the run. */
import * as Effect from "effect/Effect"
import type * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { makeSystem } from "./Action/make.ts"
import { WaitForRequestInvalid } from "./builtInErrors.ts"
import * as DurableDeferred from "./DurableDeferred.ts"
import { annotateWaiting, FlowInstance } from "./FlowRuntime/instance.ts"
import type { FlowRuntime } from "./FlowRuntime/port.ts"
import { ExpectedSignal, misfitOf } from "./input/expectedSignal.ts"

export { WaitForRequestInvalid }

/** The action's tag. */
export const tag = "system/wait-for"

/** The deferred behind the wait of this name, for whoever completes it. */
export const deferred = (name: string): DurableDeferred.DurableDeferred<typeof Schema.Json> =>
  DurableDeferred.make(`WaitFor/${name}`, { success: Schema.Json })

/** Waits for the signal of this `name`, or for the deferred at this `token`, and gives its value. */
export const action = makeSystem(tag, {
  payload: { token: Schema.optional(Schema.String), name: Schema.optional(Schema.String) },
  success: Schema.Json,
  error: WaitForRequestInvalid
})

const invalid = (code: WaitForRequestInvalid["code"], message: string) => new WaitForRequestInvalid({ code, message })

const targetOf = Effect.fnUntraced(function* ({ name, token }: typeof action.payloadSchema.Type) {
  if (token === undefined) {
    return name === undefined ? yield* invalid("missing_target", "A wait needs a name or a token") : deferred(name)
  }
  if (name !== undefined) return yield* invalid("ambiguous_target", "A wait takes a name or a token, not both")
  const address = yield* Effect.mapError(DurableDeferred.TokenParsed.parse(token), ({ message }) =>
    invalid("malformed_token", message)
  )
  const { flow, executionId } = yield* FlowInstance
  if (address.flowName !== flow._tag || address.executionId !== executionId) {
    return yield* invalid("foreign_execution", "The token is addressed to another execution")
  }
  return DurableDeferred.make(address.deferredName, { success: Schema.Json })
})

/** The value stays JSON, but is read only if the plan will be able to decode it. */
const checkedBy = (schema: Schema.ConstraintDecoder<unknown>, deferredName: string) =>
  DurableDeferred.make(deferredName, {
    success: Schema.Json.check(Schema.makeFilter((value) => misfitOf(schema, value)))
  })

const waitFor = Effect.fnUntraced(function* (payload: typeof action.payloadSchema.Type) {
  const target = yield* targetOf(payload)
  const expected = yield* ExpectedSignal
  yield* annotateWaiting({ reason: "event", token: yield* DurableDeferred.token(target) })
  return yield* DurableDeferred.await(expected ? checkedBy(expected, target.name) : target)
})

/** The implementation. Our engine has it built in. */
export const layer: Layer.Layer<never, never, FlowRuntime> = action.toLayer(waitFor)
