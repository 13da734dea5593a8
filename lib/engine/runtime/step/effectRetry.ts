/**
 * Effect's own `retry` runs its block again as if it were new code. An irreversible action in that block would get a
 * new key at each try, and so take effect each time. This finds the step of the earlier try, so that it is used again.
 */
import * as Context from "effect/Context"
import { memoize } from "effect/Function"
import * as Schedule from "effect/Schedule"
import * as Schema from "effect/Schema"
import type { Allocation } from "../../../flow/Action/allocate.ts"
import { idempotencyText } from "../../../flow/Action/keys.ts"
import type { AnyWithProps } from "../../../flow/Action/model.ts"
import { lastAttempt, type Step } from "../../../store/history.ts"
import { isSuccess } from "../round/Round.ts"

/** The dispatches of one call (one name, key and input) in one try of a block. */
interface Try {
  readonly metadata: Schedule.Metadata
  readonly action: AnyWithProps
  readonly steps: Array<Allocation>
}

interface Call {
  readonly action: AnyWithProps
  readonly inputDigest: string | undefined
  readonly services: Context.Context<never>
  /** Stands for one entry into the step or handler that makes the call. */
  readonly caller: object
  /** What that step or handler may fail with. */
  readonly callerErrors: Schema.Constraint | undefined
  readonly recorded: ReadonlyMap<string, Step>
  readonly allocate: () => Allocation
}

const latestTriesOf = memoize((_caller: object) => new Map<string, Try>())

/** Whether the value fits the schema. A schema that accepts anything proves nothing, and does not count. */
const describes = (schema: Schema.Constraint | undefined, value: unknown): boolean =>
  schema !== undefined && Schema.is(schema)(value) && !Schema.is(schema)(Symbol())

/** `Effect.repeat` leaves the same metadata as `Effect.retry`, but its input is a result where a retry's is an error. */
const followsFailure = ({ attempt, input }: Schedule.Metadata, earlier: Try, call: Call): boolean => {
  const { action, callerErrors, recorded } = call
  if (attempt === 0 || input === undefined) return false
  if (input instanceof Error) return true
  const step = recorded.get(earlier.steps.at(-1)!.key)
  if (step && !isSuccess(lastAttempt(step)) && Schema.is(action.errorSchema)(input)) return true
  const mayBeError = describes(action.errorSchema, input) || describes(callerErrors, input)
  return mayBeError && !describes(action.successSchema, input)
}

/** The first tries of all blocks have the same metadata, so any of them may be of this block. */
const mayBeEarlierTry = (earlier: Schedule.Metadata, { start, attempt }: Schedule.Metadata): boolean =>
  earlier.attempt === 0 || (earlier.start === start && earlier.attempt < attempt)

/** The step that this call repeats. Throws if the call may be a repeat but need not be, since either guess does harm. */
const repeatedStep = (earlier: Try, { action, inputDigest, recorded }: Call, pass: string): Allocation | undefined => {
  const latest = earlier.steps.at(-1)!
  const step = recorded.get(latest.key)
  if (!step) return undefined
  if (step.attempts.some(({ data }) => data.pass?.endsWith(pass))) return latest

  const isSameCall = action.idempotencyKey !== undefined && (action === earlier.action || inputDigest !== undefined)
  if (earlier.steps.length === 1 && isSuccess(lastAttempt(step)) && isSameCall) return latest
  // Version 0.1.0 made each try a step of its own, and a run that it began goes on with those steps.
  if (recorded.has(latest.nextKey())) return undefined
  if (earlier.steps.length === 1 && !isSuccess(lastAttempt(step))) return latest
  throw new Error(
    `Effect.retry may be repeating the irreversible action "${action.name}", so it was not run. ` +
      "Use Action.retry, which knows what an earlier try has done."
  )
}

/** Allocates a call's step. If it reuses an earlier try's, `pass` tells this try's attempts from the others. */
export const allocateAcrossRetries = (call: Call): Allocation & { readonly pass?: string } => {
  const { action, inputDigest, services, caller } = call
  const metadata = Context.getOrUndefined(services, Schedule.CurrentMetadata)
  if (!metadata) return call.allocate()

  const tries = latestTriesOf(caller)
  const identity = JSON.stringify([action.name, idempotencyText(action.idempotencyKey), inputDigest])
  const earlier = tries.get(identity)
  if (earlier?.metadata === metadata) {
    const step = call.allocate()
    // `Action.retry` gives one step again at each of its own tries.
    if (!earlier.steps.some(({ key }) => key === step.key)) earlier.steps.push(step)
    return step
  }

  const pass = `.retry${metadata.attempt}`
  const isRetry = earlier && mayBeEarlierTry(earlier.metadata, metadata) && followsFailure(metadata, earlier, call)
  const repeated = isRetry ? repeatedStep(earlier, call, pass) : undefined
  const step = repeated ?? call.allocate()
  tries.set(identity, { metadata, action, steps: [step] })
  return repeated ? { ...repeated, pass } : step
}
