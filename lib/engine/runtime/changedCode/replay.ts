/** Runs a round again on the loaded code, with nothing dispatched or written. */
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Scope from "effect/Scope"
import type { StoredRound } from "../../../store/Reader.ts"
import type { Core } from "../Core.ts"
import type { Registration } from "../code/Registry.ts"
import { blankLedger } from "../round/Ledger.ts"
import { Pass } from "../round/pass.ts"
import { Round, type RoundAddress } from "../round/Round.ts"

/**
 * Walks the plan as far as the record takes it. A predicate is asked anew if the code has changed, or if `asksAgain`.
 * Otherwise a restart would hold every run whose predicate reads the clock.
 */
export const replay = Effect.fnUntraced(function* (
  core: Core,
  address: RoundAddress,
  stored: StoredRound,
  registration: Registration,
  asksAgain = false
) {
  const round = new Round(core, address, stored, Scope.makeUnsafe(), () => blankLedger)
  round.hasNewCode = true
  round.nodes.exits = new Map()
  round.nodes.keepsArms = !asksAgain && round.history.plan?.code === round.fingerprint
  round.halt()
  const pass = new Pass(round, registration)
  return { round, pass, exit: yield* Fiber.await(pass.fork(pass.handle())) }
})
