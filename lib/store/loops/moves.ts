/**
 * An adoption or a retry carries a loop to another plan without rewriting its items' rows. Its `plan` entry says where
 * each of the loop's nodes has gone, and an address in any item follows from that.
 */
import { memoize } from "effect/Function"
import { parseItemId } from "../../plan/itemIds.ts"
import type { StoredPlan } from "../entries.ts"
import type { Moves } from "./model.ts"

interface Plan extends StoredPlan {
  readonly ids: ReadonlyArray<string>
}

const positionsOf = memoize((ids: Plan["ids"]) => new Map(ids.map((id, at) => [id, at])))

/** The address of the node at a position, in the items with these indexes, outermost first. */
export const addressAt = ({ nodes }: StoredPlan, position: number, indexes: ReadonlyArray<number>): string => {
  let [address, left] = ["", indexes.length]
  for (let at: number | undefined = position; at !== undefined; at = nodes[at]!.parent) {
    const { segment, role } = nodes[at]!
    address = segment + (role === "each" && left > 0 ? `.${indexes[--left]}` : "") + address
  }
  return address
}

/** Gives the address in `after` of one in `before`, or nothing if its node was not carried. */
export type Mover = (address: string | undefined) => string | undefined

export const moverOf = (before: Plan, after: StoredPlan, moves: Moves): Mover => {
  const [positions, targets] = [positionsOf(before.ids), new Map(moves)]
  const isLoop = (id: string) => before.nodes[positions.get(id) ?? -1]?.kind === "ForEach"
  return (address) => {
    if (address === undefined) return undefined
    const { plannedId, indexes } = parseItemId(address, isLoop)
    const target = targets.get(positions.get(plannedId) ?? -1)
    return target === undefined ? undefined : addressAt(after, target, indexes)
  }
}
