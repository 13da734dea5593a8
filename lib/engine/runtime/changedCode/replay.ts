/** Runs a round again on the loaded code, with nothing dispatched or written. */
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import type { StoredRound } from "../../../store/Reader.ts"
import type { Environment } from "../Environment.ts"
import type { Registration } from "../code/LoadedCode.ts"
import { HandlerCall } from "../round/HandlerCall.ts"
import { Round, type RoundAddress } from "../round/Round.ts"

/** Walks the plan as far as the record takes it. */
export const replay = Effect.fnUntraced(function* (
  env: Environment,
  address: RoundAddress,
  stored: StoredRound,
  registration: Registration,
  asksAgain = false
) {
  const round = new Round(env, address, stored, { kind: "rehearsal", asksAgain })
  const call = new HandlerCall(round, registration)
  return { round, call, exit: yield* Fiber.await(call.fork(call.handle())) }
})
