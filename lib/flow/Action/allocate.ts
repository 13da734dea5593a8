/** Hands out keys that are the same at every replay of an execution. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import { FlowInstance } from "../FlowRuntime/instance.ts"
import { type Instance, pinOrdinal } from "../strand.ts"
import { attemptPath, CurrentInvocationKey, CurrentOrdinal, KeyExecution, StepSiteLength } from "./context.ts"
import { keyOf, scopeOf } from "./keys.ts"
import { type AllocationIdentity, DispatchSite, type InvocationInput } from "./StepIdentity.ts"

export interface Allocation {
  readonly scope: string
  readonly key: string
  /** The key that the scope gives after this one. */
  readonly nextKey: () => string
}

/**
 * The next key of an identity at the current site. Inside a step it is counted under that step's key: a recorded
 * step does not replay what it dispatched, so a count shared with other steps would shift. It then leaves out that
 * step's address too, so that the step can move in its plan with all that it has dispatched.
 */
export const allocate = (
  context: Context.Context<never>,
  instance: Instance,
  identity: Omit<AllocationIdentity, "site">,
  tier: InvocationInput["tier"]
): Allocation => {
  const site = Context.getOrUndefined(context, DispatchSite)?.slice(Context.get(context, StepSiteLength)) || undefined
  const own = scopeOf({ kind: identity.kind, name: identity.name, idempotency: identity.idempotency, site })
  const enclosing = Context.get(context, CurrentInvocationKey)
  const scope = enclosing === undefined ? own : `${enclosing}/${own}`
  const slot = Context.get(context, CurrentOrdinal)
  const { nextOrdinal } = instance.actionState
  const ordinal = slot ? pinOrdinal(slot, scope, nextOrdinal) : nextOrdinal(scope)
  const runId = Context.get(context, KeyExecution) ?? instance.executionId
  const keyAt = (at: number) => keyOf({ runId, parentScope: scope, ordinal: at, tier })
  return { scope, key: keyAt(ordinal), nextKey: () => keyAt(ordinal + 1) }
}

/** A key for an operation of your own, new at each call and the same at each replay. */
export const idempotencyKey = (
  name: string,
  options?: { readonly includeAttempt?: boolean | undefined; readonly parentScope?: string | undefined }
): Effect.Effect<string, never, FlowInstance> =>
  Effect.contextWith((context: Context.Context<FlowInstance>) => {
    const attempt = options?.includeAttempt ? attemptPath(context) : null
    const idempotency = JSON.stringify([options?.parentScope ?? null, attempt])
    const instance = Context.get(context, FlowInstance)
    return Effect.succeed(allocate(context, instance, { kind: "internal", name, idempotency }, "unsealed").key)
  })
