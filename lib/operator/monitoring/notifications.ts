/** What operators see of notifications, and do about them. */
import * as Effect from "effect/Effect"
import type { Principal } from "../../auth/Principal.ts"
import { Notifications } from "../../notify/Notifications.ts"
import { authorise } from "../access/permissions.ts"
import { by } from "../commands/commands.ts"
import { type PageRequest, rowNumber } from "../paging.ts"
import { present } from "../present.ts"

const notificationsFor = (principal: Principal) =>
  Effect.andThen(authorise(principal, "manage notifications"), Notifications)

export const listChannels = Effect.fnUntraced(function* (principal: Principal) {
  return { items: yield* (yield* notificationsFor(principal)).channels }
})

export const listDeliveries = Effect.fnUntraced(function* (principal: Principal, request: PageRequest) {
  const page = yield* (yield* notificationsFor(principal)).deliveries(request)
  const items = page.items.map((each) => present({ ...each, id: String(each.id), taskId: each.taskId?.toString() }))
  return { ...page, items }
})

export const retryDelivery = Effect.fnUntraced(function* (principal: Principal, id: string, reason?: string) {
  yield* (yield* notificationsFor(principal)).retry(rowNumber(id) ?? 0, by(principal, reason))
})
