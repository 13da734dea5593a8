/** What operators do about the queue items that a restore has put on hold. */
import * as Effect from "effect/Effect"
import type { Principal } from "../../auth/Principal.ts"
import { RunCommands } from "../../engine/commands/RunCommands.ts"
import { countRestoredItems, type ItemsDecision } from "../../store/queue/restoredItems.ts"
import { authorise } from "../access/permissions.ts"
import { by } from "./commands.ts"

export const listRestoredItems = Effect.fnUntraced(function* (principal: Principal) {
  yield* authorise(principal, "read runs")
  return { items: yield* countRestoredItems }
})

export const decideItems = Effect.fnUntraced(function* (
  principal: Principal,
  decision: ItemsDecision,
  { queue, reason }: { readonly queue?: string; readonly reason?: string }
) {
  yield* authorise(principal, "steer runs")
  return { count: yield* (yield* RunCommands).decideRestoredItems(decision, queue, by(principal, reason)) }
})
