/** What can be told of a stored error: the errors behind it, and whose problem it is. */
import * as Predicate from "effect/Predicate"
import * as Fault from "../../flow/Fault.ts"
import { errorLineOf } from "../../plan/errorLine.ts"
import type { AttemptData } from "../../store/entries.ts"
import { present } from "../present.ts"
import type { ShownOutcome } from "./values.ts"

const mostCauses = 16

const textOf = (value: unknown) =>
  (typeof value === "string" && value !== "") || typeof value === "number" ? String(value).slice(0, 1_000) : undefined

const describe = (error: unknown) =>
  Predicate.isObject(error)
    ? present({
        name: textOf(error._tag) ?? textOf(error.name),
        code: textOf(error.code),
        message: textOf(error.message)
      })
    : present({ name: undefined, code: undefined, message: textOf(error) })

const chainOf = (error: unknown) => {
  const chain = [error]
  for (const link of chain) {
    if (!Predicate.isObject(link)) continue
    const members: ReadonlyArray<unknown> =
      link.name === "AggregateError" && Array.isArray(link.errors) ? link.errors : []
    chain.push(...[...members, link.cause].filter(Predicate.isNotNullish).slice(0, mostCauses - chain.length))
  }
  return chain.map(describe)
}

export type ExplainedOutcome = ShownOutcome & {
  readonly errorChain?: ReturnType<typeof chainOf>
  readonly faultClass?: Fault.Class
}

export const explained = (outcome: ShownOutcome): ExplainedOutcome =>
  outcome.error === undefined
    ? outcome
    : { ...outcome, errorChain: chainOf(outcome.error), faultClass: Fault.of(outcome.error).class }

/** What an attempt with no outcome threw, or that it timed out. Its passwords were masked when it was stored. */
export const failureWithoutOutcome = ({ failure }: Pick<AttemptData, "failure"> = {}): ExplainedOutcome =>
  failure === undefined ? {} : explained({ error: failure, errorKind: "failure" })

/** One line about an outcome's error. */
export const errorLine = ({ error }: ShownOutcome): string | undefined =>
  error === undefined ? undefined : errorLineOf(error).slice(0, 1_000)
