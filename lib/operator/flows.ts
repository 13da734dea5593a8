/** The flows that can be started. */
import * as Effect from "effect/Effect"
import type { Principal } from "../auth/Principal.ts"
import { Control } from "../engine/Control.ts"
import type * as Flow from "../flow/Flow/index.ts"
import { authorise } from "./access.ts"
import { payloadJsonSchema } from "./payloadSchema.ts"

const showFlow = (flow: Flow.Any) =>
  Effect.try(() => payloadJsonSchema(flow.payloadSchema)).pipe(
    // The flow can still be started from raw JSON, and must not hide the others.
    Effect.orElseSucceed(() => ({ $comment: "This payload cannot be described as JSON Schema." })),
    Effect.map((payloadSchema) => ({
      name: flow._tag,
      description: flow.description ?? "",
      payloadSchema,
      successSchema: {},
      errorSchema: {},
      health: { started: 0, completed: 0, failed: 0, cancelled: 0, suspended: 0, quarantined: 0, series: [] }
    }))
  )

export const listFlows = Effect.fnUntraced(function* (principal: Principal) {
  yield* authorise(principal, "read runs")
  const items = yield* Effect.forEach((yield* Control).flows(), showFlow)
  return { items: items.toSorted((a, b) => a.name.localeCompare(b.name, "en")) }
})
