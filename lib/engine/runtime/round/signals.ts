/** A signal that its round made no use of goes on to the next round. The store hands on those that have no readers. */
import { lastAttempt } from "../../../store/history.ts"
import { isWithin, lostRaceOf } from "../races/losers.ts"
import type { Round } from "./Round.ts"
import { detailOf } from "./Waits.ts"

/** It read the signal and then lost a race, with nothing done on the strength of it. */
const readInVain = (round: Round, nodeId: string) => {
  const loser = round.nodes.plan && lostRaceOf(round.nodes.plan, (name) => round.waits.get(name), nodeId)?.member
  if (loser === undefined) return false
  const inLoser = [...round.history.steps.values()].filter((step) => isWithin(step.nodeId, loser))
  const readAt = Math.max(...inLoser.filter((step) => step.nodeId === nodeId).map((step) => lastAttempt(step).seq))
  const hasChild = round.waits.all().some((wait) => wait.childNo !== null && isWithin(detailOf(wait).node, loser))
  return !hasChild && !inLoser.some((step) => step.nodeId !== nodeId && lastAttempt(step).seq > readAt)
}

export const freeUnusedSignals = (round: Round): void => {
  for (const wait of round.waits.all()) {
    if (detailOf(wait).readers?.every((nodeId) => readInVain(round, nodeId))) round.waits.unread(wait.name)
  }
}
