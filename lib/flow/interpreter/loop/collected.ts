/** What `onError: "collect"` makes of an item's exit. */
import * as Cause from "effect/Cause"
import * as Exit from "effect/Exit"
import * as Option from "effect/Option"
import { errorLineOf } from "../../../plan/errorLine.ts"
import type { Collected } from "../../../plan/forEach.ts"
import { hasToJson } from "../../../plan/values.ts"
import { storeDefect } from "../../storeDefect.ts"
import { caught } from "../values.ts"

const longestMessage = 1_000

/** A line about a failure. It is made from the stored form, which has its secrets masked. */
export const describeItemFailure = (cause: Cause.Cause<unknown>): string => {
  if (Cause.hasInterruptsOnly(cause)) return "It was cancelled"
  return errorLineOf(storeDefect(Cause.squash(cause))).slice(0, longestMessage)
}

/** A step's payload takes an error's fields under any schema, but the instance only under its own class. */
const asData = (error: unknown): unknown =>
  error instanceof Error
    ? hasToJson(error)
      ? error.toJSON()
      : Object.assign({ message: error.message }, error)
    : error

/** A defect is collected too, because one bad row must not cost a batch its other thousands. */
export const collected = (
  exit: Exit.Exit<unknown, unknown>,
  item: unknown,
  index: number
): Collected<unknown, unknown, unknown> => {
  if (Exit.isSuccess(exit)) return { ok: true, value: exit.value }
  const message = describeItemFailure(exit.cause)
  const error = Option.getOrElse(caught(undefined, exit.cause), () => ({ _tag: "signalbox/ItemCrashed", message }))
  return { ok: false, index, item, error: asData(error), message }
}
