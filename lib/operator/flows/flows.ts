/** The flows that can be started, and how each has fared. */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { memoize } from "effect/Function"
import type * as Schema from "effect/Schema"
import type { Principal } from "../../auth/Principal.ts"
import { EngineStatus } from "../../engine/runtime/EngineStatus.ts"
import { noSuchFlow } from "../../engine/values/refusals.ts"
import type * as Flow from "../../flow/Flow/index.ts"
import { countParked } from "../../store/listing/rows.ts"
import { findTallies, startOf, windows } from "../../store/listing/tallies.ts"
import { authorise } from "../access/permissions.ts"
import { showActivity } from "../monitoring/activity.ts"
import { mostCounted } from "../search/filters.ts"
import { RunIndex } from "../search/RunIndex.ts"
import { payloadJsonSchema, valueJsonSchema } from "./payloadSchema.ts"

/** The flow can still be started from raw JSON, and must not hide the others. */
const orComment = (describe: () => Schema.JsonObject): Schema.JsonObject => {
  try {
    return describe()
  } catch {
    return { $comment: "This cannot be described as JSON Schema." }
  }
}

const showFlow = memoize((flow: Flow.Any) => ({
  name: flow._tag,
  description: flow.description ?? "",
  payloadSchema: orComment(() => payloadJsonSchema(flow.payloadSchema)),
  successSchema: orComment(() => valueJsonSchema(flow.successSchema)),
  errorSchema: orComment(() => valueJsonSchema(flow.errorSchema))
}))

export const requireFlow = Effect.fnUntraced(function* (name: string) {
  return (yield* EngineStatus).flows().find((flow) => flow._tag === name) ?? (yield* noSuchFlow())
})

export const listFlows = Effect.fnUntraced(function* (principal: Principal) {
  yield* authorise(principal, "read runs")
  yield* (yield* RunIndex).catchUp
  const flows = (yield* EngineStatus)
    .flows()
    .map(showFlow)
    .toSorted((a, b) => a.name.localeCompare(b.name, "en"))
  const names = flows.map(({ name }) => name)
  const window = windows["24h"]
  const from = startOf(window, yield* Clock.currentTimeMillis)
  const tallies = yield* findTallies(names, window.step, from)
  const parked = yield* countParked(names, mostCounted)
  const items = flows.map((flow, index) => {
    const { totals, series } = showActivity(
      tallies.filter((tally) => tally.flow === flow.name),
      window,
      from
    )
    return { ...flow, health: { ...totals, ...parked[index]!, series } }
  })
  return { items }
})
