/**
 * Say `race({ pay: andThen(Pay, X), timer })` goes to the timer although `Pay` has succeeded, and the timer's arm calls
 * `Pay` too. That may be one payment made twice, so a person must decide. Another action is not held: it may be a
 * refund, which the program makes on purpose.
 */
import { memoize } from "effect/Function"
import type { AttemptData } from "../../../store/entries.ts"
import { lastAttempt, type Step } from "../../../store/history.ts"
import type { BegunCall } from "../../../store/irreversibleCalls.ts"
import { itemPlaceOf, placeKey } from "../../../store/loops/model.ts"
import { areInDifferentItems } from "../../../store/loops/planned.ts"
import { addToSet } from "../../values/maps.ts"
import { roundsAbove } from "../changedCode/stillCalled.ts"
import { isUnderNode, lostRaceOf } from "../races/losers.ts"
import { firstOf, type Round } from "../round/Round.ts"
import { detailOf } from "../round/Waits.ts"
import type { Dispatch } from "../step/identify.ts"
import { describeStep, isInSameLoop, type Place, placeOf, readHistory, stepsAround } from "./irreversibleCall.ts"

/** What a dispatch and a recorded step both say of a call. */
type Call = Pick<AttemptData, "key" | "action" | "inputDigest" | "parent" | "site">

const asCall = ({ key, action, inputDigest, enclosing, site }: Dispatch): Call => ({
  key,
  action: action.name,
  inputDigest,
  parent: enclosing?.key,
  site
})

const mayBeInRace = (nodeId: string | undefined): nodeId is string => nodeId?.includes(".race.") === true

const successOf = (step: Step | undefined) => {
  const last = step && lastAttempt(step)
  return last?.state === "outcome" && last.data.ok ? last : undefined
}

/** The sites from a step's node down to the step, which name the `raceAll` members around it. */
const sitesOf = ({ history }: Round, { parent, site }: Call) =>
  [...stepsAround(history.steps, parent).map((step) => firstOf(step).site), site].join("")

const membersIn = (sites: string) => [...sites.matchAll(/\/raceAll\/.*?\/(?=\d+(?:\/|$))/g)]

/** Whether a step is in a member of a `raceAll` that has lost, or that is a rival of this dispatch's. */
const lostRaceAll = (dispatch: Dispatch, step: Step) => {
  const { round, nodeId } = dispatch
  const earlier = sitesOf(round, firstOf(step))
  const current = step.nodeId === nodeId ? sitesOf(round, asCall(dispatch)) : ""
  return membersIn(earlier).some(({ 0: race, index }) => {
    const end = index + race.length
    const isRival =
      current.startsWith(earlier.slice(0, end)) && parseInt(current.slice(end)) !== parseInt(earlier.slice(end))
    const verdict = round.waits.get(race.slice(1, -1))
    return isRival || (verdict !== undefined && detailOf(verdict).losingSteps?.includes(step.key) === true)
  })
}

/** Equal for calls of one action with one input. An inline action has none, so that of a step around it stands in. */
const signatureOf = ({ history }: Round, { action, inputDigest, parent }: Call) => {
  const around = stepsAround(history.steps, parent).map((step) => firstOf(step).inputDigest)
  return `${inputDigest ?? around.findLast((digest) => digest !== undefined)}/${action}`
}

/** Whether a rival's last wait ended while the step was in flight. What follows that wait supposes that it is not done. */
const wasOvertaken = ({ history }: Round, step: Step, { race, member }: { race: string; member: string }) => {
  const paid = successOf(step)!
  const waits = [...history.steps.values()]
    .filter((one) => successOf(one)?.data.happened && isUnderNode(one.nodeId, race) && !isUnderNode(one.nodeId, member))
    .map((one) => successOf(one)!)
  const last = waits.toSorted((a, b) => a.seq - b.seq).at(-1)
  const endedAt = last?.data.happened![0] ?? -Infinity
  return paid.data.startedAt <= endedAt && (last!.seq < paid.seq || endedAt < paid.at)
}

const isRaced = (round: Round, nodeId: string | undefined, call: Call) =>
  mayBeInRace(nodeId) || membersIn(sitesOf(round, call)).length > 0

/** Whether a dispatch is in a member of a race of the plan, or of a `raceAll`. */
export const isInRace = (dispatch: Dispatch): boolean => isRaced(dispatch.round, dispatch.nodeId, asCall(dispatch))

/** The keys of the irreversible steps in a round's races. They are listed as they come, so no dispatch reads all steps. */
const racedStepsOf = memoize((round: Round) => {
  const bySignature = new Map<string, Set<string>>()
  const mayBeOvertaken = new Set<string>()
  const add = (nodeId: string | undefined, call: Call) => {
    if (isRaced(round, nodeId, call)) addToSet(bySignature, signatureOf(round, call), call.key)
    if (mayBeInRace(nodeId)) mayBeOvertaken.add(call.key)
  }
  for (const step of round.history.steps.values())
    if (firstOf(step).tier === "irreversible") add(step.nodeId, firstOf(step))
  return { bySignature, mayBeOvertaken, add }
})

const repeatOf = (place: Place, step: Step) => ({
  earlier: describeStep(place, step),
  message:
    `"${firstOf(step).action}" cannot be undone, and has already succeeded on another side of a race. ` +
    "That side did not finish first, and the run has now come to a call that may do the same again."
})

/** The earlier call in this round, if there is one. */
export const findInLostRace = (dispatch: Dispatch) => {
  const { round, action, nodeId } = dispatch
  const { nodes, waits, history } = round
  const { bySignature, mayBeOvertaken, add } = racedStepsOf(round)
  add(nodeId, asCall(dispatch))
  if (bySignature.size === 0) return undefined
  const findPaid = (keys: Iterable<string>, isRepeated: (step: Step) => unknown) =>
    [...keys]
      .map((key) => history.steps.get(key))
      .find((step) => successOf(step)?.data.action === action.name && isRepeated(step!))
  const lostBy = (step: Step) =>
    nodes.plan && lostRaceOf(nodes.plan, (name) => waits.get(name), step.nodeId ?? "", nodeId)
  const ownLine = new Set(nodes.lineOf(nodeId ?? ""))
  const followsOvertaken = (step: Step) => {
    const shared = [...nodes.lineOf(step.nodeId!)].find((at) => ownLine.has(at))
    // Another member of an `all` makes its call however that race goes.
    const lost = nodes.plan?.nodes[shared ?? -1]?.kind !== "All" && lostBy(step)
    if (lost && !wasOvertaken(round, step, lost)) mayBeOvertaken.delete(step.key)
    return lost && mayBeOvertaken.has(step.key)
  }
  const sameInput = bySignature.get(signatureOf(round, asCall(dispatch))) ?? []
  const step =
    findPaid(sameInput, (one) => lostBy(one) ?? lostRaceAll(dispatch, one)) ??
    findPaid(mayBeOvertaken, followsOvertaken)
  return step && repeatOf(placeOf(round), step)
}

/** `findInLostRace` has seen the steps of this round or item, and the other items of its loop have their own work. */
const isCoveredInRound = (round: Round, begun: BegunCall) =>
  placeKey(begun.item ?? {}) === placeKey(round.place ?? {}) || isInSameLoop(round, begun)

/** The same for a call with the same input in another run, in an earlier round, or across the edge of a loop. */
export const findInLostElsewhere = async ({ round, nodeId, inputDigest }: Dispatch, begun: BegunCall) => {
  const { reader } = round.env
  const own = { ...placeOf(round), child: undefined }
  // A loop that calls from the same site in each round is meant to.
  const isOwnCall =
    begun.runNo === own.runNo && (begun.round === own.round ? isCoveredInRound(round, begun) : begun.isSameSite)
  if (isOwnCall || inputDigest === undefined || inputDigest !== begun.attempt.inputDigest) return
  const ownLine = [own, ...(await roundsAbove(reader, own.runNo))]
  const inOwnLine = ({ runNo }: { readonly runNo: number }) => ownLine.find((place) => place.runNo === runNo)
  // The race is in the nearest run that has led to both calls.
  const earlier = inOwnLine(begun)
    ? { ...begun, child: undefined }
    : (await roundsAbove(reader, begun.runNo)).find(inOwnLine)
  const later = earlier && inOwnLine(earlier)
  if (!later || (begun.isSameSite && later.round !== earlier.round)) return
  const waitFor = ({ runNo, round: ordinal, child }: typeof later) =>
    reader.waitNamed(runNo, ordinal, `Child/${child!.id}`)
  const childWait = earlier.child && (await waitFor(earlier))
  const awaiting = childWait ? detailOf(childWait).node : undefined
  if (earlier.child && !mayBeInRace(awaiting)) return

  const step = (await readHistory(reader, begun))?.steps.get(begun.attempt.key)
  const node = awaiting ?? step?.nodeId
  if (!successOf(step) || !mayBeInRace(node)) return
  const { plan, waits } =
    (await readHistory(reader, { ...earlier, item: childWait ? itemPlaceOf(childWait) : begun.item })) ?? {}
  const laterWait = later.child && (await waitFor(later))
  const rival = later.round !== earlier.round ? undefined : later.child ? laterWait && detailOf(laterWait).node : nodeId
  if (plan && rival !== undefined && areInDifferentItems(plan, node, rival)) return
  const lost = plan && lostRaceOf(plan, (name) => waits!.find((wait) => wait.name === name), node, rival)
  return lost && repeatOf(begun, step!)
}
