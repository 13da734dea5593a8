/** How the last save went, on a server that reloads its flows. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import * as SubscriptionRef from "effect/SubscriptionRef"
import type { Principal } from "../../auth/Principal.ts"
import { may } from "../access/permissions.ts"
import { everything } from "../monitoring/changes.ts"

export interface LoadProblem {
  /** Nothing has loaded yet, earlier code still runs, or the code threw and nothing caught it. */
  readonly kind: "not_loaded" | "not_reloaded" | "uncaught"
  readonly message: string
}

/** Only `signalbox dev` provides it. */
export const LastLoad = Context.Reference<SubscriptionRef.SubscriptionRef<LoadProblem | undefined> | undefined>(
  "signalbox/LastLoad",
  { defaultValue: () => undefined }
)

/** A problem quotes paths and whatever the code threw, so not every role is told of it. */
export const showReloads = Effect.fnUntraced(function* (principal: Principal) {
  const last = yield* LastLoad
  const problem = last && may(principal, "read load errors") ? yield* SubscriptionRef.get(last) : undefined
  return { reloads: last !== undefined, ...(problem && { problem }) }
})

export const watchReloads = Effect.fnUntraced(function* (principal: Principal) {
  const last = yield* LastLoad
  if (!last || !may(principal, "read load errors")) return Stream.empty
  return Stream.map(SubscriptionRef.changes(last), () => everything)
})
