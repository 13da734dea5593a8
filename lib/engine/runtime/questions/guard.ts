/** Keeps an irreversible step from beginning on a stale answer. */
import * as Effect from "effect/Effect"
import { stepKindOf } from "../../../plan/stepKind.ts"
import type { Reader, StoredRound } from "../../../store/Reader.ts"
import type { Environment } from "../Environment.ts"
import type { Registration } from "../code/LoadedCode.ts"
import { hasSucceeded } from "../round/Nodes.ts"
import { rehearse } from "../changedCode/rehearse.ts"
import type { Round, RoundAddress } from "../round/Round.ts"
import { changedAfterChildren, staleInFamily } from "./family.ts"
import { describeStale, holdOnStaleAnswer, type StaleAnswer, staleAnswers, staleAnswerReason } from "./staleAnswers.ts"

/** The family is searched once a drive, however many steps ask, and again only if more changed inputs come to light. */
const searches = new WeakMap<Round, { readonly changes: number; readonly found: Promise<ReadonlyArray<StaleAnswer>> }>()

/** Gives whether it has halted the round. `next` is the action that would begin, at or inside the node `nodeId`. */
export const holdIrreversibleStep = (round: Round, next: string, nodeId?: string): Effect.Effect<boolean> => {
  if (holdOnStaleAnswer(round, next, nodeId)) return Effect.succeed(true)
  // A rehearsal is halted too, and must not set off rehearsals of its own. A dry run is not one.
  if (round.isUnwinding || (round.isHalted && !round.isDryRun)) return Effect.succeed(false)
  const changes = changedAfterChildren(round).length
  if (searches.get(round)?.changes !== changes)
    searches.set(round, { changes, found: Effect.runPromiseWith(round.env.services)(staleInFamily(round)) })
  const { found } = searches.get(round)!
  return Effect.promise(() =>
    found.then(
      ([stale]) => {
        if (stale) round.halt(staleAnswerReason(stale, next))
        return stale !== undefined
      },
      // The store could not be read. The run is let go, and its next drive looks again.
      () => {
        round.halt()
        return true
      }
    )
  )
}

/** Any step of the user's may have an irreversible one inside, and so may another flow. */
const hasWorkAhead = ({ nodes }: Round) =>
  nodes.plan?.nodes.some(({ kind, mode, action }, at) => {
    const state = nodes.seen[at]
    if (mode === "handoff") return state !== "skipped"
    const isWork = mode === "child" || (kind === "ActionCall" && stepKindOf(action) === "user")
    return isWork && state !== "skipped" && !hasSucceeded(state)
  }) ?? false

/** Why the loaded code would hold a run later on, for `signalbox check`. `reader` reads the run's database. */
export const staleAnswerAhead = Effect.fnUntraced(function* (
  env: Environment,
  reader: Reader,
  address: RoundAddress,
  stored: StoredRound,
  registration: Registration
) {
  const { round } = yield* rehearse(env, address, stored, registration)
  const stale = hasWorkAhead(round) ? (staleAnswers(round)[0] ?? (yield* staleInFamily(round, reader))[0]) : undefined
  return stale && { message: `${describeStale(stale)} The run would be held before its next irreversible step.` }
})
