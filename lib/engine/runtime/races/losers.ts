/** Tells from a round's record which member of a race has lost. */
import { memoize } from "effect/Function"
import { type Verdict, verdictName } from "../../../flow/interpreter/verdict.ts"
import type { StoredPlan } from "../../../store/entries.ts"
import { lineOf, nodeIds } from "../../../store/history.ts"
import { parseSuccess } from "../../../store/records.ts"
import type { WaitState } from "../../../store/write/changes.ts"

type WaitNamed = (name: string) => WaitState | undefined

export const isUnderNode = (nodeId: string | undefined, top: string) => `${nodeId}.`.startsWith(`${top}.`)

const idsOf = memoize((plan: StoredPlan) => {
  const ids = nodeIds(plan)
  return { ids, positions: new Map(ids.map((id, at) => [id, at])) }
})

/** The race that the node `earlier` has lost, or in which the node `current` is its rival, and its member there. */
export const lostRaceOf = (plan: StoredPlan, waitNamed: WaitNamed, earlier: string, current?: string) => {
  const { ids, positions } = idsOf(plan)
  for (const at of lineOf(plan, positions.get(earlier))) {
    const { name, parent = -1 } = plan.nodes[at]!
    const [race, member] = [ids[parent]!, ids[at]!]
    if (plan.nodes[parent]?.kind !== "Race" || isUnderNode(current, member)) continue
    const exit = waitNamed(verdictName(race))?.exit
    // The members of a quorum are all meant to do their work.
    const hasLost = exit
      ? !parseSuccess<Verdict>(exit).deciders.includes(name!)
      : plan.nodes[parent].mode !== "quorum" && isUnderNode(current, race)
    if (hasLost) return { race, member }
  }
  return undefined
}
