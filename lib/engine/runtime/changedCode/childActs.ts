/** What the runs that a round has begun have done that cannot be undone, and that a changed plan may now do again. */
import type { Step } from "../../../store/history.ts"
import { findStartedRuns } from "../../../store/queries/adoption.ts"
import { type Family, relatedRunNos, readRelatedRuns } from "../../../store/queries/retry.ts"
import { callsThatBegin, isWorthSearching, type NewCall } from "./newCalls.ts"
import { firstOf, mayHaveActed, type Round } from "../round/Round.ts"
import type { Place } from "./stillCalled.ts"
import { detailOf } from "../round/Waits.ts"

/** Whether a step that may have acted, in the given round of the given flow, is to be counted. */
export type Counts = (step: Step, place: Place, flow: string) => Promise<boolean>

/** The irreversible actions of a run and its descendants, and the flows that took them. */
const actsBeneath = async (family: Family, runNo: number, ifUnseen: ReadonlyArray<string>, counts: Counts) => {
  const acts = new Set<string>()
  const line = new Set([runNo])
  for (const no of line) {
    const kin = family.get(no)
    for (const name of kin ? [] : ifUnseen) acts.add(name)
    for (const [round, { steps, opening }] of kin?.rounds ?? []) {
      for (const step of steps.values()) {
        const { action } = firstOf(step)
        if (!mayHaveActed(step) || (acts.has(action) && acts.has(opening.flow))) continue
        if (await counts(step, { runNo: no, round }, opening.flow)) acts.add(action).add(opening.flow)
      }
    }
    for (const next of kin ? relatedRunNos(kin) : []) line.add(next)
  }
  return acts
}

/**
 * What each of those runs has begun, in any round or descendant, and one of the `calls` may begin again, by the run's
 * number. A run that has been deleted, and every run once there is too much to read, is taken to have begun it all.
 */
export const childActs = async (
  { env, address, waits, childAt }: Round,
  calls: ReadonlyArray<NewCall>,
  counts?: Counts
): Promise<ReadonlyMap<number, ReadonlyArray<string>>> => {
  if (!calls.some(isWorthSearching)) return new Map()
  const { client } = env.reader
  const ofNodes = new Set(childAt.values())
  /** With the flow of each that is a node's own child. */
  const runs = new Map<number, string | undefined>()
  for (const { no } of await findStartedRuns(client, address.lease.runNo, address.ordinal)) runs.set(no, undefined)
  for (const wait of waits.all()) {
    if (wait.childNo !== null) runs.set(wait.childNo, ofNodes.has(wait.name) ? detailOf(wait).subject : undefined)
  }
  const read = await readRelatedRuns(client, [...runs.keys()])
  const family: Family = typeof read === "string" ? new Map() : read
  const risks = [...new Set(calls.flatMap(({ risk }) => risk ?? []))]
  const repeatsOf = callsThatBegin(calls)
  const found = new Map<number, ReadonlyArray<string>>()
  for (const [no, flow] of runs) {
    const mayRepeat = (name: string) => repeatsOf(name, flow).length > 0
    const isAtRisk: Counts = async (step, place, within) =>
      (mayRepeat(firstOf(step).action) || mayRepeat(within)) && (!counts || (await counts(step, place, within)))
    found.set(no, [...(await actsBeneath(family, no, risks, isAtRisk))].filter(mayRepeat))
  }
  return found
}
