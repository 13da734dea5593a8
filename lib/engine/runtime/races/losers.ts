/** Tells from a round's record which member of a race has lost. */
import { type Verdict, verdictName } from "../../../flow/interpreter/verdict.ts"
import type { StoredPlan } from "../../../store/entries.ts"
import { addressesAround } from "../../../store/loops/planned.ts"
import { parseSuccess } from "../../../store/records.ts"
import type { WaitState } from "../../../store/write/changes.ts"

type WaitNamed = (name: string) => WaitState | undefined

export const isUnderNode = (nodeId: string | undefined, top: string) => `${nodeId}.`.startsWith(`${top}.`)

/** The race that the node `earlier` has lost, or in which the node `current` is its rival, and its member there. */
export const lostRaceOf = (plan: StoredPlan, waitNamed: WaitNamed, earlier: string, current?: string) => {
  for (const { at, id: member } of addressesAround(plan, earlier)) {
    const { name, segment, parent = -1 } = plan.nodes[at]!
    const race = member.slice(0, -segment.length)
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
