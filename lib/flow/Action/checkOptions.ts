/** Refuses a mistake in an action's options where the action is declared, and not in its first run. */
import type * as Duration from "effect/Duration"
import * as Schema from "effect/Schema"
import { durableMillis } from "../duration.ts"

/** The timeout in milliseconds. */
export const checkedTimeout = (name: string, timeout: Duration.Input | undefined): number | undefined =>
  timeout === undefined ? undefined : durableMillis(`timeout of the action "${name}"`, timeout, "positive")

export const checkSchemas = (name: string, options: { readonly success?: unknown; readonly error?: unknown }): void => {
  if (!Schema.isSchema(options.success ?? Schema.Void)) {
    throw new TypeError(
      `success of the action "${name}" must be a schema, such as Schema.Struct({ id: Schema.String })`
    )
  }
  if (!Schema.isSchema(options.error ?? Schema.Never)) {
    throw new TypeError(
      `error of the action "${name}" must be a schema, because errors are stored. Declare one with ` +
        'class Declined extends Schema.TaggedError<Declined>()("Declined", {}) {}, and several with Schema.Union([A, B])'
    )
  }
}
