/** A signal that its round made no use of goes on to the next round. The store hands on those that have no readers. */
import { type Verdict, verdictName } from "../../../flow/interpreter/verdict.ts"
import { lastAttempt } from "../../../store/history.ts"
import { parseSuccess } from "../../../store/records.ts"
import type { Round } from "./Round.ts"
import { detailOf } from "./Waits.ts"

/** The id of the member around this node that lost its race, if one did. */
const loserAround = ({ nodes, waits }: Round, nodeId: string): string | undefined => {
  let id = nodeId
  for (const at of nodes.lineOf(nodeId)) {
    const { segment, name, parent } = nodes.plan!.nodes[at]!
    const parentId = id.slice(0, -segment.length)
    const exit = nodes.plan!.nodes[parent ?? -1]?.kind === "Race" ? waits.get(verdictName(parentId))?.exit : undefined
    if (exit && !parseSuccess<Verdict>(exit).deciders.includes(name!)) return id
    id = parentId
  }
  return undefined
}

/** It read the signal and then lost a race, with nothing done on the strength of it. */
const readInVain = (round: Round, nodeId: string) => {
  const loser = loserAround(round, nodeId)
  if (loser === undefined) return false
  const inLoser = [...round.history.steps.values()].filter((step) => `${step.nodeId}.`.startsWith(`${loser}.`))
  const readAt = Math.max(...inLoser.filter((step) => step.nodeId === nodeId).map((step) => lastAttempt(step).seq))
  const hasChild = round.waits
    .all()
    .some((wait) => wait.childNo !== null && `${detailOf(wait).node}.`.startsWith(`${loser}.`))
  return !hasChild && !inLoser.some((step) => step.nodeId !== nodeId && lastAttempt(step).seq > readAt)
}

export const freeUnusedSignals = (round: Round): void => {
  for (const wait of round.waits.all()) {
    if (detailOf(wait).readers?.every((nodeId) => readInVain(round, nodeId))) round.waits.unread(wait.name)
  }
}
