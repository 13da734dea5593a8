/** What a dispatch can read about itself. */
import * as Context from "effect/Context"

/** The ordinals that the attempts of one `Action.retry` share, by allocation scope. */
export interface OrdinalSlot {
  readonly values: Map<string, Array<number>>
  readonly cursors: Map<string, number>
}

/** The slot of the enclosing `Action.retry`, if there is one. */
export const CurrentOrdinal = Context.Reference<OrdinalSlot | undefined>("@smthrs/flow/Action/CurrentOrdinal", {
  defaultValue: () => undefined
})

/** The number of the running attempt, from 1. */
export const CurrentAttempt = Context.Reference<number>("@smthrs/flow/Action/CurrentAttempt", { defaultValue: () => 1 })

/** The running dispatch's key. It is the same at every attempt, so send it to an outside system that deduplicates. */
export const CurrentInvocationKey = Context.Reference<string | undefined>("@smthrs/flow/Action/CurrentInvocationKey", {
  defaultValue: () => undefined
})

/** The length of the site at which the running step was dispatched. */
export const StepSiteLength = Context.Reference<number>("signalbox/Action/StepSiteLength", { defaultValue: () => 0 })

/** The execution under which keys are derived, inside a step that has kept the key it had in another. */
export const KeyExecution = Context.Reference<string | undefined>("signalbox/Action/KeyExecution", {
  defaultValue: () => undefined
})

/** The attempts of the retry blocks around the innermost one, outermost first. */
export const EnclosingAttempts = Context.Reference<ReadonlyArray<number>>("signalbox/Action/EnclosingAttempts", {
  defaultValue: () => []
})

/** Names one pass through nested retries. Leading firsts are dropped, so adding a retry renames no first attempt. */
export const attemptPath = (
  context: Context.Context<never>,
  attempt = Context.get(context, CurrentAttempt)
): string => {
  const enclosing = Context.get(context, EnclosingAttempts)
  return enclosing.length === 0 ? String(attempt) : [...enclosing, attempt].join(".").replace(/^(?:1\.)+/, "")
}
