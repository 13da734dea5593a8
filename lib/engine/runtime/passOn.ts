/** A run that this worker cannot drive stops only once every other worker that might has found the same. */
import * as Effect from "effect/Effect"
import type { Claim } from "../../store/write/changes.ts"
import type { Cluster } from "../cluster/Cluster.ts"
import { loadedAt } from "./code/Registry.ts"
import type { Next } from "./round/advanceRound.ts"
import { closeParks, parkUnserved } from "./round/park.ts"
import type { Round } from "./round/Round.ts"

const isMisfit = (next: Next) =>
  next._tag === "Quarantine" && next.reasons.every(({ cause }) => cause === "plan_changed")

const awaitsNewerCode =
  "A worker that started later than any that is now alive has advanced this run, and their code does not fit it. " +
  "It goes on when a worker with fitting code starts."

/** `code` is the loaded code that last drove the run. */
export const passOn = (
  cluster: Pick<Cluster, "whoIsLeft">,
  round: Round,
  next: Next,
  { code, declinedBy = [] }: Pick<Claim, "code" | "declinedBy">
): Effect.Effect<Next> => {
  if (!isMisfit(next) && (next._tag !== "Park" || next.fits)) return Effect.succeed(next)
  const { workerId } = round.env
  const need = {
    flow: round.history.opening.flow,
    heldBy: round.hasFinalizers ? workerId : undefined,
    declinedBy: [...new Set([...declinedBy, workerId])]
  }
  return Effect.map(cluster.whoIsLeft(need, loadedAt(code)), (left): Next => {
    if (left === "another") {
      closeParks(round)
      return { _tag: "Decline", declinedBy: need.declinedBy }
    }
    if (left === "nobody" || !isMisfit(next)) return next
    parkUnserved(round, awaitsNewerCode)
    return { _tag: "Park", fits: false }
  })
}
