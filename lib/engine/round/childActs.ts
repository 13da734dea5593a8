/** What the runs that a round has begun have done that cannot be undone, and that a changed plan may now do again. */
import { findStartedRuns } from "../../store/queries/adoption.ts"
import { type Family, kinOf, readKin } from "../../store/queries/retry.ts"
import { mayHaveActed } from "../adopt/record.ts"
import { callsThatBegin, isWorthSearching, type NewCall } from "./newCalls.ts"
import { firstOf, type Round } from "./Round.ts"
import { detailOf } from "./Waits.ts"

/** The irreversible actions of a run and its descendants, and the flows that took them. */
const actsBeneath = (family: Family, runNo: number, ifUnseen: ReadonlyArray<string>): ReadonlySet<string> => {
  const acts = new Set<string>()
  const line = new Set([runNo])
  for (const no of line) {
    const kin = family.get(no)
    for (const name of kin ? [] : ifUnseen) acts.add(name)
    for (const { steps, opening } of kin?.rounds.values() ?? []) {
      for (const step of steps.values()) if (mayHaveActed(step)) acts.add(firstOf(step).action).add(opening.flow)
    }
    for (const next of kin ? kinOf(kin) : []) line.add(next)
  }
  return acts
}

/**
 * What each of those runs has begun, in any round or descendant, and one of the `calls` may begin again, by the run's
 * number. A run that has been deleted, and every run once there is too much to read, is taken to have begun it all.
 */
export const childActs = async (
  { core, address, waits, childAt }: Round,
  calls: ReadonlyArray<NewCall>
): Promise<ReadonlyMap<number, ReadonlyArray<string>>> => {
  if (!calls.some(isWorthSearching)) return new Map()
  const { client } = core.reader
  const ofNodes = new Set(childAt.values())
  /** With the flow of each that is a node's own child. */
  const runs = new Map<number, string | undefined>()
  for (const { no } of await findStartedRuns(client, address.lease.runNo, address.ordinal)) runs.set(no, undefined)
  for (const wait of waits.all()) {
    if (wait.childNo !== null) runs.set(wait.childNo, ofNodes.has(wait.name) ? detailOf(wait).subject : undefined)
  }
  const read = await readKin(client, [...runs.keys()])
  const family: Family = typeof read === "string" ? new Map() : read
  const risks = [...new Set(calls.flatMap(({ risk }) => risk ?? []))]
  const repeatsOf = callsThatBegin(calls)
  return new Map(
    [...runs].map(([no, flow]) => [
      no,
      [...actsBeneath(family, no, risks)].filter((name) => repeatsOf(name, flow).length > 0)
    ])
  )
}
