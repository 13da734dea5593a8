/**
 * Say `race({ pay: andThen(Pay, X), timer })` goes to the timer although `Pay` has succeeded, and the timer's arm calls
 * `Pay` too. That may be one payment made twice, so a person must decide. Another action is not held: it may be a
 * refund, which the program makes on purpose.
 */
import { memoize } from "effect/Function"
import type { EarlierStep } from "../../../store/entries.ts"
import { lastAttempt, type Step } from "../../../store/history.ts"
import type { BegunCall } from "../../../store/irreversibleCalls.ts"
import { findWait } from "../../../store/queries/answers.ts"
import type { Reader } from "../../../store/Reader.ts"
import { isWithin, lostRaceOf } from "../races/losers.ts"
import { firstOf, type Round } from "../round/Round.ts"
import { detailOf } from "../round/Waits.ts"
import type { Dispatch } from "../step/identify.ts"
import { readHistory, stepsAround } from "./irreversibleCall.ts"

const mayBeInRace = (nodeId: string | undefined): nodeId is string => nodeId?.includes(".race.") === true

const successOf = (step: Step | undefined) => {
  const last = step && lastAttempt(step)
  return last?.state === "outcome" && last.data.ok ? last : undefined
}

/** The sites from a step's node down to the step, which name the `raceAll` members around it. */
const sitesOf = ({ history }: Round, parentKey: string | undefined, site: string | undefined) =>
  [...stepsAround(history.steps, parentKey).map((step) => firstOf(step).site), site].join("")

const membersIn = (sites: string) => [...sites.matchAll(/\/raceAll\/.*?\/(?=\d+(?:\/|$))/g)]

/** Whether a step is in a member of a `raceAll` that has lost, or that is a rival of this dispatch's. */
const lostRaceAll = ({ round, enclosing, site, nodeId }: Dispatch, step: Step) => {
  const earlier = sitesOf(round, firstOf(step).parent, firstOf(step).site)
  const current = step.nodeId === nodeId ? sitesOf(round, enclosing?.key, site) : ""
  return membersIn(earlier).some(({ 0: race, index }) => {
    const end = index + race.length
    const isRival =
      current.startsWith(earlier.slice(0, end)) && parseInt(current.slice(end)) !== parseInt(earlier.slice(end))
    const verdict = round.waits.get(race.slice(1, -1))
    return isRival || (verdict !== undefined && detailOf(verdict).losingSteps?.includes(step.key) === true)
  })
}

/** An inline action has no payload, so the inputs of the steps around it stand for one. */
const hasSameInput = ({ round, enclosing, inputDigest }: Dispatch, step: Step) => {
  const around = (key: string | undefined) =>
    stepsAround(round.history.steps, key)
      .map((one) => firstOf(one).inputDigest)
      .findLast((digest) => digest !== undefined)
  return (inputDigest ?? around(enclosing?.key)) === (firstOf(step).inputDigest ?? around(firstOf(step).parent))
}

/** Whether a rival's last wait ended while the step was in flight. What follows that wait supposes that it is not done. */
const wasOvertaken = ({ history }: Round, step: Step, { race, member }: { race: string; member: string }) => {
  const paid = successOf(step)!
  const waits = [...history.steps.values()]
    .filter(({ nodeId }) => isWithin(nodeId, race) && !isWithin(nodeId, member))
    .flatMap((one) => successOf(one) ?? [])
    .filter(({ data }) => data.happened)
  const last = waits.toSorted((a, b) => a.seq - b.seq).at(-1)
  const endedAt = last?.data.happened![0] ?? -Infinity
  return paid.data.startedAt <= endedAt && (last!.seq < paid.seq || endedAt < paid.at)
}

const isRaced = (round: Round, nodeId: string | undefined, parentKey: string | undefined, site: string | undefined) =>
  mayBeInRace(nodeId) || membersIn(sitesOf(round, parentKey, site)).length > 0

/** Whether a dispatch is in a member of a race of the plan, or of a `raceAll`. */
export const isInRace = ({ round, nodeId, enclosing, site }: Dispatch): boolean =>
  isRaced(round, nodeId, enclosing?.key, site)

const racedKeysOf = memoize((round: Round) => {
  const recorded = [...round.history.steps.values()].filter((step) => {
    const { tier, parent, site } = firstOf(step)
    return tier === "irreversible" && isRaced(round, step.nodeId, parent, site)
  })
  return new Set(recorded.map(({ key }) => key))
})

/** The irreversible steps in the round's races. They are listed as they come, so that no dispatch reads all steps. */
const racedSteps = (dispatch: Dispatch): ReadonlyArray<Step> => {
  const keys = racedKeysOf(dispatch.round)
  if (isInRace(dispatch)) keys.add(dispatch.key)
  return [...keys].flatMap((key) => dispatch.round.history.steps.get(key) ?? [])
}

const repeatOf = (actionName: string, earlier: Omit<EarlierStep, "hasResult">) => ({
  earlier: { ...earlier, hasResult: true },
  message:
    `"${actionName}" cannot be undone, and has already succeeded on another side of a race. ` +
    "That side did not finish first, and the run has now come to a call that may do the same again."
})

/** The earlier call in this round, if there is one. */
export const findInLostRace = (dispatch: Dispatch) => {
  const { round, action, nodeId } = dispatch
  const step = racedSteps(dispatch).find((one) => {
    if (firstOf(one).action !== action.name || !successOf(one)) return false
    const { plan } = round.nodes
    const lost =
      plan && mayBeInRace(one.nodeId) && lostRaceOf(plan, (name) => round.waits.get(name), one.nodeId, nodeId)
    if (lost) return hasSameInput(dispatch, one) || wasOvertaken(round, one, lost)
    return hasSameInput(dispatch, one) && lostRaceAll(dispatch, one)
  })
  const { lease, runId, ordinal } = round.address
  return step && repeatOf(action.name, { runNo: lease.runNo, runId, round: ordinal, key: step.key, node: step.nodeId })
}

interface Place {
  readonly runNo: number
  readonly round: number
  readonly node: string | undefined
}

/** The node that awaits a run, then the node that awaits that one's run, and so on up. */
const placesAbove = async (reader: Reader, runNo: number): Promise<ReadonlyArray<Place>> => {
  const run = await reader.run({ no: runNo })
  if (typeof run?.parentNo !== "number" || run.parentRound === null) return []
  const wait = await findWait(reader.client, run.parentNo, run.parentRound, `Child/${run.id}`)
  const place = { runNo: run.parentNo, round: run.parentRound, node: wait ? detailOf(wait).node : undefined }
  return [place, ...(await placesAbove(reader, run.parentNo))]
}

/** The same for a call with the same input in another run, where a side of the race has started a child. */
export const findInLostChild = async ({ round, action, nodeId, inputDigest }: Dispatch, begun: BegunCall) => {
  const { reader } = round.env
  const own: Place = { runNo: round.address.lease.runNo, round: round.address.ordinal, node: nodeId }
  if (begun.runNo === own.runNo || inputDigest === undefined || inputDigest !== begun.attempt.inputDigest) return
  const ownLine = [own, ...(await placesAbove(reader, own.runNo))]
  const sharedWith = (other: Omit<Place, "node">) =>
    ownLine.find((place) => place.runNo === other.runNo && place.round === other.round)
  const above = sharedWith(begun) ? undefined : (await placesAbove(reader, begun.runNo)).find(sharedWith)
  const shared = sharedWith(above ?? begun)
  if (!shared || (above && !mayBeInRace(above.node))) return

  const step = (await readHistory(reader, begun.runNo, begun.round))?.steps.get(begun.attempt.key)
  const node = above ? above.node : step?.nodeId
  const record = successOf(step) && mayBeInRace(node) && (await readHistory(reader, shared.runNo, shared.round))
  if (!record || !record.plan) return
  const lost = lostRaceOf(record.plan, (name) => record.waits.find((wait) => wait.name === name), node!, shared.node)
  const { runNo, runId } = begun
  return lost && repeatOf(action.name, { runNo, runId, round: begun.round, key: step!.key, node: step!.nodeId })
}
