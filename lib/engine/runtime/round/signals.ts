/** A signal that does not fit is set aside, and one that its round made no use of goes on to the next round. */
import * as Effect from "effect/Effect"
import type * as Exit from "effect/Exit"
import type { AnyWithProps } from "../../../flow/DurableDeferred.ts"
import { withStrictSuccess } from "../../../flow/input/strictCodec.ts"
import { templateSegment } from "../../../plan/itemIds.ts"
import { setSignalAside } from "../../../store/commands/complete.ts"
import { lastAttempt } from "../../../store/history.ts"
import type { WaitState } from "../../../store/write/changes.ts"
import { readExit } from "../../values/exits.ts"
import { isUnderNode, lostRaceOf } from "../races/losers.ts"
import type { Round } from "./Round.ts"
import { detailOf } from "./Waits.ts"

/** Reads a complete `WaitFor/` wait. If its schema refuses the value, this gives nothing and the step waits on. */
export const readSignal = Effect.fnUntraced(function* (
  round: Round,
  wait: WaitState,
  deferred: AnyWithProps
): Effect.fn.Return<Exit.Exit<unknown, unknown> | undefined> {
  let misfit: string | undefined
  const schemas = round.history.opening.strict ? withStrictSuccess(deferred) : deferred
  const exit = yield* readExit(wait.exit!, schemas, (error) => {
    misfit = error.message.slice(0, 2_000)
    return Effect.die(error)
  })
  // One that another step has acted on cannot be taken back.
  const { readers, question } = detailOf(wait)
  if (misfit === undefined || readers || question) return exit
  round.waits.reopen(wait.name, `A signal did not fit, and was set aside. Send it again. ${misfit}`)
  const { mode, address } = round
  if (mode.kind !== "drive") return undefined
  const { lease, ordinal } = address
  yield* Effect.promise(() => mode.writer.command(setSignalAside(lease.runNo, ordinal, wait), { lease }))
  return undefined
})

/** It read the signal and then lost a race, with nothing done on the strength of it. */
const readInVain = (round: Round, nodeId: string) => {
  // What the items of a loop have done is no longer in memory.
  if ([...round.loops.keys()].some((loopId) => isUnderNode(nodeId, loopId + templateSegment))) return false
  const loser = round.nodes.plan && lostRaceOf(round.nodes.plan, (name) => round.waits.get(name), nodeId)?.member
  if (loser === undefined) return false
  const inLoser = [...round.history.steps.values()].filter((step) => isUnderNode(step.nodeId, loser))
  const readAt = Math.max(...inLoser.filter((step) => step.nodeId === nodeId).map((step) => lastAttempt(step).seq))
  const hasChild = round.waits.all().some((wait) => wait.childNo !== null && isUnderNode(detailOf(wait).node, loser))
  return !hasChild && !inLoser.some((step) => step.nodeId !== nodeId && lastAttempt(step).seq > readAt)
}

/** The store hands on the signals that have no readers. */
export const freeUnusedSignals = (round: Round): void => {
  for (const wait of round.waits.all()) {
    if (detailOf(wait).readers?.every((nodeId) => readInVain(round, nodeId)))
      round.waits.amend(wait.name, { readers: undefined })
  }
}
