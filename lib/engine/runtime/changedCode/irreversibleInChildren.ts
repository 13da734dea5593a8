/** Finds the irreversible actions that a round's children have begun, and that a changed plan may begin again. */
import type { Step } from "../../../store/history.ts"
import { findStartedRuns } from "../../../store/queries/adoption.ts"
import { type Family, readRelatedRuns, relatedRunNos } from "../../../store/queries/retry.ts"
import { firstOf, mayHaveActed, type Round } from "../round/Round.ts"
import { detailOf } from "../round/Waits.ts"
import { callsThatBegin, isWorthSearching, type NewCall } from "./newCalls.ts"
import type { RoundRef } from "./stillCalled.ts"

/** Whether a step that may have acted, in the given round of the given flow, is to be counted. */
export type StepFilter = (step: Step, roundRef: RoundRef, flow: string) => Promise<boolean>

/** The irreversible actions of a run and its descendants, and the flows that took them. */
const irreversibleInFamily = async (
  family: Family,
  runNo: number,
  ifUnseen: ReadonlyArray<string>,
  filter: StepFilter
) => {
  const acts = new Set<string>()
  const line = new Set([runNo])
  for (const no of line) {
    const related = family.get(no)
    for (const name of related ? [] : ifUnseen) acts.add(name)
    for (const [round, { steps, opening }] of related?.rounds ?? []) {
      for (const step of steps.values()) {
        const { action } = firstOf(step)
        if (!mayHaveActed(step) || (acts.has(action) && acts.has(opening.flow))) continue
        if (await filter(step, { runNo: no, round }, opening.flow)) acts.add(action).add(opening.flow)
      }
    }
    for (const next of related ? relatedRunNos(related) : []) line.add(next)
  }
  return acts
}

/**
 * By child's number: what it or a descendant has begun that one of `calls` may repeat. A child that was deleted, or
 * whose family is too large to read, is assumed to have begun everything.
 */
export const irreversibleInChildren = async (
  { env, address, waits, childAt }: Round,
  calls: ReadonlyArray<NewCall>,
  filter?: StepFilter
): Promise<ReadonlyMap<number, ReadonlyArray<string>>> => {
  if (!calls.some(isWorthSearching)) return new Map()
  const { client } = env.reader
  const ofNodes = new Set(childAt.values())
  /** By run number. The value is the child's flow if a node started it, and `undefined` if a step's code did. */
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
    const isAtRisk: StepFilter = async (step, roundRef, within) =>
      (mayRepeat(firstOf(step).action) || mayRepeat(within)) && (!filter || (await filter(step, roundRef, within)))
    found.set(no, [...(await irreversibleInFamily(family, no, risks, isAtRisk))].filter(mayRepeat))
  }
  return found
}
