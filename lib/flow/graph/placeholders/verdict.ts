/** Which tests of a placeholder are wrong as they stand, and which may do no harm. */
import { isDeclaredOptional, mayBe, type Types } from "./resultTypes.ts"
import type { Misuse } from "./Trace.ts"

/**
 * - `wrong`: the body is refused.
 * - `right`: the schema shows that the real value passes the test as the placeholder does.
 * - `try`: it is right if stand-ins all give the same plan, as when a helper drops undefined fields.
 * - `wait`: nothing is known until the real value is.
 */
export type Verdict = "wrong" | "right" | "try" | "wait"

/** Whether a test is wrong whatever the schema says. */
export const isCertain = ({ test, isShared, runsLater }: Misuse): boolean =>
  test === undefined || (!isShared && (runsLater || (test !== "missing" && test !== "kind")))

export const verdictOn = (misuse: Misuse, types: Types): Verdict => {
  if (isCertain(misuse)) return "wrong"
  const { test, isShared, runsLater } = misuse
  const mayBeAny = (...values: ReadonlyArray<unknown>) => values.some((value) => mayBe(types, value))
  if (test === "truthy" && mayBeAny(false, 0, "", 0n)) return "wrong"
  if (isShared && test !== "kind" && test !== "object" && !mayBeAny(undefined, null)) return "right"
  // A parameter's default is for callers that leave it out, so it does not suggest that this value may be missing.
  if (test === "default" && !isDeclaredOptional(types)) return "wait"
  return runsLater ? "wrong" : "try"
}
