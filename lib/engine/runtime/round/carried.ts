/**
 * A step's key and a child's id derive from the node's address. When an adoption or a retry moves a node, a `carried`
 * entry lets it keep the identity that it had. This reads those entries and checks that they still hold.
 */
import { sha256 } from "../../../plan/digest.ts"
import { loopAction } from "../../../plan/itemIds.ts"
import type { CarriedNode } from "../../../store/entries.ts"
import { cutOffWork } from "./cutOff.ts"
import { planChanged, type QuarantineReason, type Round } from "./Round.ts"

/** What a node calls: an action or a child flow, with the digest of its input. */
export type Call = Pick<CarriedNode, "action" | "inputDigest" | "child">

/** The identity that the journal gives this node, if the node still makes the call that it was given for. */
export const carriedTo = ({ history }: Round, nodeId: string | undefined, call: Call): CarriedNode | undefined => {
  const carried = nodeId === undefined ? undefined : history.carried.byNode.get(nodeId)
  const isSameCall =
    carried?.action === call.action &&
    carried.child === call.child &&
    (carried.anyInput || (carried.inputDigest ?? call.inputDigest) === call.inputDigest)
  return isSameCall ? carried : undefined
}

/** Whether this step of an open item was carried to its node with whatever input that has now. */
export const takesAnyInput = ({ history: { carried } }: Round, key: string): boolean =>
  carried.byNode.get(carried.ids.get(key) ?? "")?.anyInput === true

/**
 * Rehashes a derived identity until it is neither retired nor carried by another node. Calls may share a `shared` one.
 */
export const freeIdentity = ({ history }: Round, derived: string, shared = false): string => {
  const { ids, retired } = history.carried
  let id = derived
  while (retired.has(id) || (!shared && ids.has(id))) id = sha256(JSON.stringify(["after", id]))
  return id
}

/**
 * Once loops have been carried, an address in an item may be one that another node or another loop has had. So what is
 * derived from it is set apart from all that was derived before.
 */
export const apartFromEarlierItems = ({ item, history }: Round, derived: string): string => {
  const movedAt = item && history.loopMoves.at(-1)?.seq
  return movedAt === undefined ? derived : sha256(JSON.stringify(["moved", movedAt, derived]))
}

/** Records that the run has reached a carried step or child which was still ahead of it. */
export const rejoin = ({ top: { history, journal } }: Round, id: string): void => {
  if (history.carried.ahead.delete(id)) journal.note("rejoined", () => ({ id }))
}

/** Whether a replay may stop short of this carried node: a new step comes before it, or it had lost a join. */
export const mayBeUnreached = ({ history, nodes }: Round, nodeId: string): boolean => {
  const carried = history.carried.byNode.get(nodeId)
  const node = carried && nodes.plan!.nodes[nodes.positionOf(nodeId) ?? -1]
  if (!node || (node.kind === "ForEach" ? loopAction : node.action) !== carried.action) return false
  return carried.standing === "lost" || history.carried.ahead.has(carried.id)
}

/** Holds the run before `next` if it has skipped a step that had begun under the old plan and was to be reached. */
export const skippedCarriedStep = ({ history, nodes }: Round, next: string): QuarantineReason | undefined => {
  for (const nodeId of history.carried.ahead.values()) {
    if (nodes.stateOf(nodeId) !== "skipped") continue
    const { id: key, action } = history.carried.byNode.get(nodeId)!
    const message = `The run had begun "${action}" under an earlier plan, but would now pass it by and begin "${next}".`
    return planChanged(message, [{ key, action, node: nodeId }])
  }
  return undefined
}

/** Holds the run before a new call that has the same action and input as one made under an earlier plan. */
export const wouldRepeat = (round: Round, call: Call): QuarantineReason | undefined => {
  const skipped = skippedCarriedStep(round, call.action) ?? cutOffWork(round)
  if (skipped) return skipped
  const { history } = round
  const { ids, ahead } = history.carried
  const done = history.guarded.find(
    ({ id, action, inputDigest, child }) =>
      action === call.action &&
      inputDigest === call.inputDigest &&
      child === call.child &&
      (ahead.has(id) || !ids.has(id))
  )
  const message = `"${call.action}" would run with the same input that it was given under an earlier plan.`
  return done && planChanged(message, [{ key: done.id, action: done.action }])
}
