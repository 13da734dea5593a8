import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type { AuthRefusal } from "../../auth/AuthRefusal.ts"
import type { Principal } from "../../auth/Principal.ts"
import type { Refusal } from "../../engine/values/refusals.ts"
import type { Forbidden } from "../../operator/access/permissions.ts"
import { orProblem, Rejection } from "./problem.ts"

/** Who sent this request, and the headers that show it. There is no principal on a route that is open to all. */
export class Caller extends Context.Service<
  Caller,
  { readonly principal: Principal | undefined; readonly headers: Headers }
>()("signalbox/Caller") {}

export const stranger = new Rejection({
  kind: "unauthenticated",
  code: "unauthenticated",
  message: "Sign in, or send a valid bearer token."
})

/** Answers a guarded route as the caller. */
export const asCaller = <A, R>(act: (principal: Principal) => Effect.Effect<A, Refusal | Forbidden | AuthRefusal, R>) =>
  Caller.use(({ principal }) => (principal === undefined ? Effect.die(stranger) : orProblem(act(principal))))
