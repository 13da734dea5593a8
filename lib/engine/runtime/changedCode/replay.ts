/** Runs a round again on the loaded code, with nothing dispatched or written. */
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import type { StoredRound } from "../../../store/Reader.ts"
import type { Environment } from "../Environment.ts"
import type { Registration } from "../code/Edition.ts"
import { Pass } from "../round/pass.ts"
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
  const pass = new Pass(round, registration)
  return { round, pass, exit: yield* Fiber.await(pass.fork(pass.handle())) }
})
