/** Identities that the journal gives to nodes in place of derived ones, and the checks that they rest on. */
import { sha256 } from "../../../plan/digest.ts"
import type { CarriedNode } from "../../../store/entries.ts"
import type { Finding, Round } from "./Round.ts"

/** What a node calls: an action or a child flow, with the digest of its input. */
export type Call = Pick<CarriedNode, "action" | "inputDigest" | "child">

/** The identity that the journal gives this node, if the node still makes the call that it was given for. */
export const carriedTo = ({ history }: Round, nodeId: string | undefined, call: Call): CarriedNode | undefined => {
  const carried = nodeId === undefined ? undefined : history.carried.byNode.get(nodeId)
  const isSameCall =
    carried?.action === call.action &&
    carried.child === call.child &&
    (carried.inputDigest ?? call.inputDigest) === call.inputDigest
  return isSameCall ? carried : undefined
}

/** A derived identity, or the next in line if it is another's. A `shared` one belongs to every call that derives it. */
export const unclaimed = ({ history }: Round, derived: string, shared = false): string => {
  const { ids, retired } = history.carried
  let id = derived
  while (retired.has(id) || (!shared && ids.has(id))) id = sha256(JSON.stringify(["after", id]))
  return id
}

/** The pass has come back to a carried step or child, and it fits. */
export const rejoin = ({ history, ledger }: Round, id: string): void => {
  if (history.carried.ahead.delete(id)) ledger.note("rejoined", () => ({ id }))
}

/** Whether a replay may rightly stop short of this node: something new comes first, or it had lost a join. */
export const mayBeUnreached = ({ history, nodes }: Round, nodeId: string): boolean => {
  const carried = history.carried.byNode.get(nodeId)
  if (!carried || nodes.plan!.nodes[nodes.positionOf(nodeId) ?? -1]?.action !== carried.action) return false
  return carried.standing === "lost" || history.carried.ahead.has(carried.id)
}

/** Why nothing new must begin, be it a call or a next round: the walk has skipped a step that it was to come back to. */
export const passedBy = ({ history, nodes }: Round, next: string): Finding | undefined => {
  for (const nodeId of history.carried.ahead.values()) {
    if (nodes.stateOf(nodeId) !== "skipped") continue
    const { id: key, action } = history.carried.byNode.get(nodeId)!
    const message = `The run had begun "${action}" under an earlier plan, but would now pass it by and begin "${next}".`
    return { cause: "plan_changed", message, steps: [{ key, action, node: nodeId }] }
  }
  return undefined
}

/** Why a call that has no record must not begin: it could do again what the run did under an earlier plan. */
export const wouldRepeat = (round: Round, call: Call): Finding | undefined => {
  const skipped = passedBy(round, call.action)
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
  return done && { cause: "plan_changed", message, steps: [{ key: done.id, action: done.action }] }
}
