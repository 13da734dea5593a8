/** Works out the step key of a dispatch, and whether the dispatch still matches the recorded step. */
import * as Context from "effect/Context"
import { allocate } from "../../../flow/Action/allocate.ts"
import { attemptPath, KeyExecution, StepSiteLength } from "../../../flow/Action/context.ts"
import { UncanonicalIdempotencyKey } from "../../../flow/Action/errors.ts"
import { idempotencyText } from "../../../flow/Action/keys.ts"
import type { AnyWithProps } from "../../../flow/Action/model.ts"
import { DispatchSite } from "../../../flow/Action/StepIdentity.ts"
import { FlowInstance } from "../../../flow/FlowRuntime/instance.ts"
import type { Instance } from "../../../flow/strand.ts"
import { digestJson, sha256, uncanonical } from "../../../plan/digest.ts"
import { lastAttempt, type Step } from "../../../store/history.ts"
import { checkId } from "../../values/limits.ts"
import { apartFromEarlierItems, carriedTo, freeIdentity, takesAnyInput } from "../round/carried.ts"
import { firstOf, type Round } from "../round/Round.ts"
import { CurrentStep, type RunningStep } from "../round/RunningStep.ts"
import { allocateAcrossRetries } from "./effectRetry.ts"

export interface Dispatch {
  readonly round: Round
  readonly action: AnyWithProps
  readonly services: Context.Context<FlowInstance>
  readonly caller: Instance
  readonly key: string
  /** Calls in one scope are told apart by their order. A sealed action with a key has none: its key is its step. */
  readonly scope: string | undefined
  /**
   * The try of the innermost `Action.retry` around it. `pass` joins the tries of all of them, unless it is just "1".
   */
  readonly callerAttempt: number
  readonly pass: string | undefined
  readonly enclosing: RunningStep | undefined
  readonly nodeId: string | undefined
  /** Where it was dispatched, relative to its node or to the step around it. */
  readonly site: string | undefined
  readonly inputDigest: string | undefined
  /** For an irreversible step, the one before it in its allocation scope. */
  readonly previousKey: string | undefined
  /** The address of the question that it asks. */
  readonly question?: string
}

/** The node that the running code works for. */
export const nodeOf = (round: Round, services: Context.Context<never>): string | undefined => {
  const enclosing = Context.get(services, CurrentStep)
  if (enclosing) return enclosing.nodeId
  const site = Context.getOrUndefined(services, DispatchSite)
  return round.nodes.positionOf(site) === undefined ? undefined : site
}

const checkKey = ({ name: actionName, idempotencyKey }: AnyWithProps) => {
  const flaw = typeof idempotencyKey === "object" ? uncanonical(idempotencyKey) : undefined
  if (!flaw) return
  const message = `The idempotencyKey of the action "${actionName}" must be plain JSON, but at ${flaw.path}: ${flaw.reason}`
  throw new UncanonicalIdempotencyKey({ actionName, ...flaw, message })
}

/** A constant key says nothing of the input, so the input must tell two calls apart. */
const sharedKey = (executionId: string, action: AnyWithProps, inputDigest: string | undefined) => {
  const input = action.input?.determinesKey ? null : (inputDigest ?? null)
  return sha256(JSON.stringify(["sealed", executionId, action.name, idempotencyText(action.idempotencyKey), input]))
}

export const identify = (
  round: Round,
  action: AnyWithProps,
  callerAttempt: number,
  services: Context.Context<FlowInstance>
): Dispatch => {
  const { name, tier, idempotencyKey: idempotency, input } = action
  checkId("The name of an action", name)
  checkKey(action)
  const caller = Context.get(services, FlowInstance)
  const enclosing = Context.get(services, CurrentStep)
  const nodeId = nodeOf(round, services)
  const inputDigest = input && digestJson(input.identity)
  const execution = Context.get(services, KeyExecution) ?? round.executionId
  const newStep = () =>
    allocate(services, caller, { kind: "action", name, idempotency }, tier === "sealed" ? "unsealed" : tier)
  const step: { readonly key: string; readonly scope?: string; readonly pass?: string } =
    tier === "sealed" && idempotency !== undefined
      ? { key: sharedKey(execution, action, inputDigest) }
      : tier === "irreversible" && (enclosing || nodeId === undefined)
        ? allocateAcrossRetries({
            action,
            inputDigest,
            services,
            caller: enclosing ?? caller,
            callerErrors: (enclosing ? round.reached.get(enclosing.key) : caller.flow)?.errorSchema,
            recorded: round.history.steps,
            allocate: newStep
          })
        : newStep()
  const { key: derived, scope } = step
  const carried = enclosing ? undefined : carriedTo(round, nodeId, { action: name, inputDigest })
  const path = attemptPath(services, callerAttempt) + (step.pass ?? "")
  const known = enclosing ? Context.get(services, StepSiteLength) : (nodeId?.length ?? 0)
  const site = Context.getOrUndefined(services, DispatchSite)?.slice(known) || undefined
  const isByAddress = !enclosing && nodeId !== undefined && scope !== undefined
  const own = isByAddress ? apartFromEarlierItems(round, derived) : derived
  const key = carried?.id ?? freeIdentity(round, own, scope === undefined)
  const previousKey = tier === "irreversible" ? round.lastInScope.get(scope!) : undefined
  if (tier === "irreversible") round.lastInScope.set(scope!, key)
  return {
    round,
    action,
    services: carried?.execution === undefined ? services : Context.add(services, KeyExecution, carried.execution),
    caller,
    key,
    scope,
    callerAttempt,
    pass: path === "1" ? undefined : path,
    enclosing,
    nodeId,
    site,
    inputDigest,
    previousKey
  }
}

/** How a node's dispatch differs from the step that it had begun, in words for an operator. */
export const differenceFrom = (step: Step, { round, action, key, inputDigest }: Dispatch): string | undefined => {
  const isCarried = round.history.carried.ids.has(step.key)
  const last = lastAttempt(step)
  // A finished, carried step fits any tier or version: its key proves the action and input, and it will not run.
  if (isCarried && step.key === key && last.state === "outcome") return undefined
  const begun = isCarried ? last.data : firstOf(step)
  const subject = `The step "${begun.action}" has begun`
  if (begun.action !== action.name) return `${subject}, but its place in the plan now belongs to "${action.name}"`
  if (begun.tier !== action.tier) return `${subject} as ${begun.tier}, but is now declared ${action.tier}`
  if (begun.version !== action.implementationVersion) {
    return `${subject} at version ${begun.version ?? "none"}, but is now at version ${action.implementationVersion ?? "none"}`
  }
  if (begun.inputDigest !== inputDigest && !takesAnyInput(round, key))
    return `${subject}, but would now be given another input`
  return step.key === key ? undefined : `${subject}, but now has another idempotency key`
}
