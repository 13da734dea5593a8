/** Traces one real function. */
import type * as Planned from "../../../plan/Planned.ts"
import { closureOf } from "./calls.ts"
import { type Reach, Trace } from "./Trace.ts"
import { Tracer } from "./Tracer.ts"
import { listOf, unknown, type Value } from "./values.ts"

/** What a function is called with. `references` are what the placeholders in `value` stand for. */
export interface Argument {
  readonly value: Value
  readonly references: ReadonlyArray<Planned.Reference>
  /** `value` lists its arguments, and is not the only one. */
  readonly isSpread?: boolean
  /** The function is also called with real values, as a flow's body is. */
  readonly isShared: boolean
}

/** An argument with no placeholder in it. */
export const realArgument: Argument = { value: unknown, references: [], isShared: false }

export const traceCallback = (
  callback: unknown,
  { value, references, isShared, isSpread }: Argument,
  reach: Reach
): Trace => {
  const trace = new Trace(reach, references)
  const closure = closureOf(callback)
  trace.isShared = isShared
  trace.isIncomplete = closure === undefined
  if (closure === undefined) return trace
  const tracer = new Tracer(trace)
  try {
    tracer.enter(closure, isSpread ? value : listOf([value]), unknown)
    tracer.finish()
  } catch (error) {
    // Source that nests too deep for the stack is still a body that may run.
    if (!(error instanceof RangeError)) throw error
    trace.isIncomplete = true
  }
  return trace
}
