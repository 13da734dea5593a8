/** The type of the error that a `Node.catch` with no `error` schema gives its arm. */
import type { Of, Planned } from "./Planned.ts"
import type { StepFailed } from "./StepFailed.ts"

/** Lets an arm read a field that all of its declared errors have, as it could before a step could throw. */
type WithFieldsOf<E> = { readonly [K in Exclude<keyof E, keyof StepFailed>]: never }

/**
 * A declared error `E`, or a `StepFailed`. It is accepted wherever an `E` is, so that an arm may pass it on.
 * A declared error that is no object has no field in common with a `StepFailed`, and keeps its own type.
 */
export type Caught<E> = [E] extends [never]
  ? Planned<StepFailed>
  : [E] extends [object]
    ? Of<E> & Planned<E | (StepFailed & WithFieldsOf<E>)>
    : Planned<E>
