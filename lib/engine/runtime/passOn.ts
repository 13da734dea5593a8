/** A run that this worker cannot drive stops only once every other worker that might has found the same. */
import * as Effect from "effect/Effect"
import type { Need } from "../../store/fleet/Handoffs.ts"
import { loadedAt } from "./code/Registry.ts"
import { closeParks, parkUnserved } from "./round/park.ts"
import type { Next } from "./round/play.ts"
import type { Round } from "./round/Round.ts"
import { candidates, untried } from "../cluster/audience.ts"
import type { Fleet } from "../cluster/Fleet.ts"

const isMisfit = (next: Next) =>
  next._tag === "Quarantine" && next.findings.every(({ cause }) => cause === "plan_changed")

const awaitsNewerCode =
  "A worker that started later than any that is now alive has advanced this run, and their code does not fit it. " +
  "It goes on when a worker with fitting code starts."

/** `code` is the loaded code that last drove the run. */
export const passOn = Effect.fnUntraced(function* (
  fleet: Fleet,
  round: Round,
  next: Next,
  { code, declinedBy = [] }: { readonly code: string; readonly declinedBy?: Need["declinedBy"] }
): Effect.fn.Return<Next> {
  if (!isMisfit(next) && (next._tag !== "Park" || next.fits)) return next
  const { core, history } = round
  yield* Effect.promise(() => fleet.peers.refresh())
  const need = {
    flow: history.opening.flow,
    heldBy: round.hasFinalizers ? core.owner : undefined,
    declinedBy: [...new Set([...declinedBy, core.owner])]
  }
  if (untried(fleet.peers.all, need).length > 0) {
    closeParks(round)
    return { _tag: "Decline", declinedBy: need.declinedBy }
  }
  const isStale = candidates(fleet.peers.all, need).every(({ startedAt }) => startedAt < loadedAt(code))
  if (isMisfit(next) && !isStale) return next
  if (isMisfit(next)) parkUnserved(round, awaitsNewerCode)
  fleet.hasParkedUnserved = true
  return { _tag: "Park", fits: false }
})
