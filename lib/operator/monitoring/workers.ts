/** Who drives runs, and which flows nobody does. */
import * as Effect from "effect/Effect"
import type { Principal } from "../../auth/Principal.ts"
import { EngineStatus } from "../../engine/runtime/EngineStatus.ts"
import { Database } from "../../store/database/Database.ts"
import { findMissingFlows } from "../../store/queries/vitals.ts"
import { authorise } from "../access/permissions.ts"

const mostMissingFlows = 100

export const listWorkers = Effect.fnUntraced(function* (principal: Principal) {
  yield* authorise(principal, "read runs")
  const items = yield* (yield* EngineStatus).workers()
  const named = new Set(items.flatMap(({ state, flows }) => (state === "working" ? flows : [])))
  return {
    items,
    missingFlows: yield* findMissingFlows([...named], mostMissingFlows),
    database: (yield* Database).server ? ("postgres" as const) : ("sqlite" as const)
  }
})
