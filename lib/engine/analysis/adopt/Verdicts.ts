/** Finds the joins of the current plan that the record has decided, by the winners' steps that are found inside them. */
import type { GraphNode } from "../../../flow/graph/model.ts"
import { joinDigest, memberName } from "../../../flow/interpreter/verdict.ts"
import { calleeKey, calleeOf, callKey, type Sighting } from "./calls.ts"
import { append } from "./pairing.ts"
import type { Begun, DecidedJoin, RoundRecord } from "./record.ts"

export interface CarriedVerdict {
  readonly join: DecidedJoin
  readonly deciders: ReadonlyArray<GraphNode>
}

const memberAround = (join: GraphNode, node: GraphNode) => {
  while (node.parent !== join) node = node.parent!
  return node
}

function* callsIn(top: GraphNode): Generator<GraphNode> {
  for (const stack = [top]; stack.length > 0;) {
    const node = stack.pop()!
    for (const child of node.children.toReversed()) stack.push(child)
    if (calleeOf(node)) yield node
  }
}

/** A join that was only added inside the winner must not take the verdict of the one around it. */
const mayBe = (node: GraphNode, { kind, mode, verdict }: DecidedJoin) => {
  if (node.kind !== kind || (node.ast._tag === "Race" && node.ast.mode !== mode)) return false
  if (joinDigest(node) === verdict.join) return true
  for (let at = node.parent; at; at = at.parent) if (at.kind === kind && joinDigest(at) === verdict.join) return false
  return true
}

export class Verdicts {
  readonly carried = new Map<GraphNode, CarriedVerdict>()
  readonly #free: Set<DecidedJoin>
  readonly #winners = new Map<DecidedJoin, Array<Begun>>()
  readonly #losers = new Map<DecidedJoin, Array<Begun>>()

  constructor({ begun, joins }: RoundRecord) {
    this.#free = new Set(joins)
    for (const item of begun) {
      if (item.lostIn) append(this.#losers, item.lostIn, item)
      for (const [join, member] of item.joins) {
        if (join.verdict.deciders.includes(member)) append(this.#winners, join, item)
      }
    }
  }

  /** `found` gives what is on record for a node. */
  find(node: GraphNode, inside: ReadonlyArray<Sighting>, found: (node: GraphNode) => Begun | undefined) {
    const won = inside.flatMap((sighting) =>
      [...(found(sighting.node)?.joins ?? [])].filter(([{ verdict }, member]) => verdict.deciders.includes(member))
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
          .filter((sighting) => calls.has(callKey(sighting)) || found(sighting.node)?.joins.get(join) === name)
          .map((sighting) => memberAround(node, sighting.node))
        const namesake = node.children.find((member) => memberName(member) === name)
        if (holders.length === 0 || holders.includes(namesake!)) return namesake
        return new Set(holders).size === 1 ? holders[0] : undefined
      })
      const count = node.ast._tag === "Race" ? node.ast.count : 1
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

  /** A replay never comes to what has lost, so it goes by its action alone: to the same address if it can. */
  placeLosers(): ReadonlyMap<Begun, GraphNode> {
    const places = new Map<Begun, GraphNode>()
    for (const [node, { join, deciders }] of this.carried) {
      const items = this.#losers.get(join) ?? []
      const losers = items.length === 0 ? [] : node.children.filter((member) => !deciders.includes(member))
      const free = new Map(losers.flatMap((member) => Array.from(callsIn(member), (call) => [call.id, call] as const)))
      const place = (item: Begun, call: GraphNode | undefined) => {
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
