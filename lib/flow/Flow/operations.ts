/** The methods of a flow, over the runtime port. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import { digestJson } from "../../plan/digest.ts"
import { makeNode } from "../../plan/makeNode.ts"
import { idempotencyKey } from "../Action/allocate.ts"
import { construct, encodeJson } from "../codec.ts"
import { FlowInstance } from "../FlowRuntime/instance.ts"
import { FlowRuntime, type ResumeOptions } from "../FlowRuntime/port.ts"
import { constructGiven } from "../input/misspelt.ts"
import { CurrentExecutionIds, fresh, keyedId } from "./executionIds.ts"
import type { Any } from "./model.ts"
import { withRollback } from "./scope.ts"

interface Identity {
  readonly executionId: string
  readonly key?: string
  readonly hasThrowawayId?: boolean
}

const keyed = (flow: Any, key: string) => Effect.succeed<Identity>({ executionId: keyedId(flow._tag, key), key })

const idAtCall = Effect.fnUntraced(function* (flow: Any, payload: unknown, waits: boolean) {
  const parentScope = waits ? undefined : digestJson(yield* encodeJson(flow.payloadSchema, payload))
  return yield* idempotencyKey(`Flow/${flow._tag}`, { parentScope, includeAttempt: waits })
})

/**
 * A new id. Inside a flow it is derived from the place of the call, because code that suspends is entered again
 * and must find the child that it began. A call that does not wait may come in any order, so its payload counts too.
 */
const freshId = (flow: Any, payload: unknown, waits: boolean) =>
  Effect.contextWith((context: Context.Context<never>) => {
    const instance = Context.getOrUndefined(context, FlowInstance)
    return instance
      ? Effect.provideService(idAtCall(flow, payload, waits), FlowInstance, instance)
      : fresh.mint(flow, payload)
  })

const identify = (flow: Any, payload: unknown, waits: boolean) =>
  flow.idempotencyKey
    ? keyed(flow, flow.idempotencyKey(payload))
    : Effect.flatMap(CurrentExecutionIds, (source) =>
        Effect.map(source === fresh ? freshId(flow, payload, waits) : source.mint(flow, payload), (executionId) => ({
          executionId,
          // A caller that does not wait is given the id, and may ask for the run by it at any later time.
          hasThrowawayId: source === fresh && waits
        }))
      )

const run = Effect.fnUntraced(function* <E>(
  flow: Any,
  input: unknown,
  discard: boolean,
  identity: (payload: unknown) => Effect.Effect<Identity, E>
) {
  const runtime = yield* FlowRuntime
  const payload = yield* constructGiven(flow.payloadSchema, input)
  const named = yield* identity(payload)
  const result = yield* runtime.execute(flow, {
    ...named,
    payload,
    discard,
    suspendedRetryPolicy: flow.suspendedRetryPolicy
  })
  return discard ? named.executionId : result
})

/** `self` is read late, because these become its own methods. */
export const operations = (self: () => Any) => {
  const callAs = (mode: "inline" | "child" | "handoff") => (payload: unknown) =>
    // A loop's rounds cannot be part of its caller's plan.
    makeNode({ _tag: "FlowCall", mode: mode === "inline" && self().isLoop ? "child" : mode, flow: self(), payload })
  return {
    call: callAs("inline"),
    child: callAs("child"),
    to: callAs("handoff"),
    execute: (input: unknown, options?: { readonly executionId?: string | undefined; readonly discard?: boolean }) => {
      const { executionId, discard = false } = options ?? {}
      return run(self(), input, discard, (payload) =>
        executionId === undefined ? identify(self(), payload, !discard) : Effect.succeed({ executionId })
      )
    },
    start: (input: unknown) =>
      run(self(), input, true, (payload) =>
        Effect.map(freshId(self(), payload, false), (executionId) => ({ executionId }))
      ),
    ensure: (input: unknown, options: { readonly key: string }) =>
      run(self(), input, true, () => keyed(self(), options.key)),
    executionId: (input: unknown) =>
      construct(self().payloadSchema, input).pipe(
        Effect.flatMap((payload) => identify(self(), payload, true)),
        Effect.map(({ executionId }) => executionId),
        Effect.orDie
      ),
    poll: (executionId: string) => FlowRuntime.use((runtime) => runtime.poll(self(), executionId)),
    interrupt: (executionId: string) => FlowRuntime.use((runtime) => runtime.interrupt(self(), executionId)),
    resume: (executionId: string, options?: ResumeOptions) =>
      FlowRuntime.use((runtime) => runtime.resume(self(), executionId, options)),
    withRollback
  }
}
