/**
 * A race that the run has decided must stay decided on the new plan. This finds such a join in that plan by the
 * recorded steps of its winners, which are matched inside it.
 */
import { subtreeOf } from "../../../flow/graph/gates.ts"
import type { GraphNode } from "../../../flow/graph/model.ts"
import { modeOf } from "../../../flow/interpreter/pages.ts"
import { joinDigest, memberName, verdictName } from "../../../flow/interpreter/verdict.ts"
import { successText } from "../../values/exits.ts"
import { append } from "../../values/maps.ts"
import { isRace } from "../lookAhead/nodeKinds.ts"
import { neededToSettle } from "../lookAhead/walkAhead.ts"
import { calleeKey, calleeOf, callKey, type ReachableCall } from "./calls.ts"
import type { BegunWork, DecidedJoin, RoundRecord } from "./record.ts"

export interface CarriedVerdict {
  readonly join: DecidedJoin
  readonly deciders: ReadonlyArray<GraphNode>
}

/** The name and the exit of the wait that records this verdict at a join of the current plan. */
export const verdictAt = (node: GraphNode, { deciders }: CarriedVerdict) => ({
  name: verdictName(node.id),
  exit: successText("A verdict", { join: joinDigest(node), deciders: deciders.map(memberName) })
})

const memberAround = (join: GraphNode, node: GraphNode) => {
  while (node.parent !== join) node = node.parent!
  return node
}

/** In the order of the plan. */
const callsIn = (top: GraphNode) =>
  [...subtreeOf(top, { childrenOf: ({ children }) => children.toReversed() })].filter(calleeOf)

/**
 * Whether a node can be this recorded join. Say a deploy adds a race inside the winner of an old one. The winner's
 * steps are then inside both, and the verdict belongs to the outer, unchanged one.
 */
const mayBe = (node: GraphNode, { kind, mode, verdict }: DecidedJoin) => {
  if (node.kind !== kind || modeOf(node) !== mode) return false
  if (joinDigest(node) === verdict.join) return true
  for (let at = node.parent; at; at = at.parent) if (at.kind === kind && joinDigest(at) === verdict.join) return false
  return true
}

export class JoinMatcher {
  readonly carried = new Map<GraphNode, CarriedVerdict>()
  readonly #free: Set<DecidedJoin>
  readonly #winners = new Map<DecidedJoin, Array<BegunWork>>()
  readonly #losers = new Map<DecidedJoin, Array<BegunWork>>()

  constructor({ begun, joins }: RoundRecord) {
    this.#free = new Set(joins)
    for (const item of begun) {
      if (item.lostIn) append(this.#losers, item.lostIn, item)
      for (const [join, member] of item.joins) {
        if (join.verdict.deciders.includes(member)) append(this.#winners, join, item)
      }
    }
  }

  /** Gives a join the verdict that fits it, and returns its deciders. `found` gives the work matched to a node. */
  find(node: GraphNode, inside: ReadonlyArray<ReachableCall>, found: (node: GraphNode) => BegunWork | undefined) {
    const won = inside.flatMap((call) =>
      [...(found(call.node)?.joins ?? [])].filter(([{ verdict }, member]) => verdict.deciders.includes(member))
    )
    const stepless = [...this.#free].filter(
      (join) => !this.#winners.has(join) && join.verdict.join === joinDigest(node)
    )
    for (const join of new Set([...won.map(([decided]) => decided), ...stepless])) {
      if (!this.#free.has(join) || !mayBe(node, join)) continue
      const deciders = join.verdict.deciders.map((name) => {
        const steps = (this.#winners.get(join) ?? []).filter((item) => item.joins.get(join) === name)
        const calls = new Set(steps.map(callKey))
        const holders = inside
          .filter((call) => calls.has(callKey(call)) || found(call.node)?.joins.get(join) === name)
          .map((call) => memberAround(node, call.node))
        const namesake = node.children.find((member) => memberName(member) === name)
        if (holders.length === 0 || holders.includes(namesake!)) return namesake
        return new Set(holders).size === 1 ? holders[0] : undefined
      })
      const count = neededToSettle(node)[isRace(node) ? "succeeds" : "fails"]
      const isEnough = join.verdict.join === joinDigest(node) || deciders.length === count
      if (!isEnough || new Set(deciders).size < deciders.length || !deciders.every((at) => at !== undefined)) continue
      this.#free.delete(join)
      this.carried.set(node, { join, deciders })
      return deciders
    }
    return undefined
  }

  forget(node: GraphNode): void {
    this.#free.add(this.carried.get(node)!.join)
    this.carried.delete(node)
  }

  /**
   * Finds a node for each step that lost a race. A replay never comes to those, so their inputs cannot be compared.
   * Each goes to a call of its action among the losers, at the same address if there is one.
   */
  placeLosers(): ReadonlyMap<BegunWork, GraphNode> {
    const places = new Map<BegunWork, GraphNode>()
    for (const [node, { join, deciders }] of this.carried) {
      const items = this.#losers.get(join) ?? []
      const losers = items.length === 0 ? [] : node.children.filter((member) => !deciders.includes(member))
      const free = new Map(losers.flatMap((member) => callsIn(member).map((call) => [call.id, call] as const)))
      const place = (item: BegunWork, call: GraphNode | undefined) => {
        if (!call || places.has(item) || calleeKey(calleeOf(call)!) !== calleeKey(item)) return
        places.set(item, call)
        free.delete(call.id)
      }
      for (const item of items) place(item, free.get(node.id + item.nodeId!.slice(join.nodeId.length)))
      for (const item of items) if (!places.has(item)) for (const call of free.values()) place(item, call)
    }
    return places
  }
}
