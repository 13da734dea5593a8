/** What becomes of an error that an action's code throws or fails with, and does not declare. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import { oneLine } from "../../plan/errorLine.ts"
import { StepFailed } from "../../plan/StepFailed.ts"
import { storeDefect } from "../storeDefect.ts"
import type { AnyWithProps } from "./model.ts"

const longestMessage = 1_000

const textOf = (value: unknown) => (typeof value === "string" && value !== "" ? value : undefined)

/** `fetch` says only "fetch failed", so the line goes on with what caused that. */
const lineOf = (stored: unknown): string => {
  if (!Predicate.isObject(stored)) return textOf(stored) ?? JSON.stringify(stored)
  const name = textOf(stored._tag) ?? textOf(stored.name)
  const members = Array.isArray(stored.errors) ? stored.errors.map(lineOf).join("; ") : undefined
  const own = [name === "Error" ? undefined : name, textOf(stored.message), members].filter(Boolean).join(": ")
  const line = own || (name ?? JSON.stringify(stored))
  return Predicate.isNullish(stored.cause) ? line : `${line} (${lineOf(stored.cause)})`
}

export const threw = (actionName: string, thrown: unknown): StepFailed => {
  const cause = storeDefect(thrown)
  const line = oneLine(lineOf(cause))
  // A line that is too long is left out whole: a password that was cut in half would no longer be masked.
  const said = line.length > longestMessage ? " an error with a long message" : `: ${line}`
  return new StepFailed({ code: "threw", actionName, message: `The action "${actionName}" threw${said}`, cause })
}

const warnOfDefect = (name: string) =>
  Effect.logWarning(
    `The action "${name}" ended in a defect, which no retryPolicy retries and no Node.catch sees. ` +
      "To have a rejected promise retried, use implement, or Effect.tryPromise in place of Effect.promise."
  )

/** The library's own defects have a tag. Those of `Effect.promise` seldom do. */
const isForeignDefect = (reason: Cause.Reason<unknown>) =>
  Cause.isDieReason(reason) && !Predicate.hasProperty(reason.defect, "_tag")

/** A promise that `Effect.tryPromise` saw rejected counts as a throw, unless the action declares such failures. */
export const withUndeclaredErrors = <A, R>(
  { name, errorSchema, retryPolicy }: Pick<AnyWithProps, "name" | "errorSchema" | "retryPolicy">,
  body: Effect.Effect<A, unknown, R>
): Effect.Effect<A, unknown, R> =>
  Effect.catchCause(body, (cause) => {
    const failure = Effect.failCause(
      Cause.map(cause, (error) =>
        !Schema.is(errorSchema as Schema.Codec<never>)(error) && Cause.isUnknownError(error)
          ? threw(name, error.cause)
          : error
      )
    )
    return retryPolicy && cause.reasons.some(isForeignDefect) ? Effect.andThen(warnOfDefect(name), failure) : failure
  })
