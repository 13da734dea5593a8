/**
 * The last check before an irreversible step begins. Say a deploy moves `pay` from a finished step into a later one.
 * No plan shows that, so the engine asks instead whether the run's family has begun the same call somewhere else.
 */
import * as Effect from "effect/Effect"
import { outermostKey } from "../../../store/carried.ts"
import type { EarlierStep } from "../../../store/entries.ts"
import { type History, lastAttempt, type Step } from "../../../store/history.ts"
import {
  type BegunCall,
  findSameCalls,
  findSameCallsInItem,
  type IrreversibleCall,
  sampleCalls
} from "../../../store/irreversibleCalls.ts"
import { isDamagedRecord, parseEntry } from "../../../store/records.ts"
import { newCalls } from "../changedCode/newCalls.ts"
import { hasLostCall, stillMakesCall } from "../changedCode/stillCalled.ts"
import { firstOf, mayHaveActed, type Round } from "../round/Round.ts"
import type { Dispatch } from "../step/identify.ts"
import {
  callOf,
  describeStep,
  isInSameLoop,
  namesAround,
  placeOf,
  readHistory,
  stepsAround
} from "./irreversibleCall.ts"
import { findInLostElsewhere, findInLostRace } from "./lostRace.ts"

export interface Repeat {
  readonly message: string
  readonly earlier: EarlierStep
}

/** A loop inside a step calls an inline action many times, and nothing but their order tells the calls apart. */
const dependsOnOrder = ({ round, action, inputDigest, previousKey }: Dispatch): Repeat | undefined => {
  const previous = inputDigest === undefined ? round.history.steps.get(previousKey ?? "") : undefined
  const code = previous && firstOf(previous).code
  if (code === undefined || code === round.fingerprint) return undefined
  return {
    earlier: describeStep(placeOf(round), previous!),
    message:
      `"${action.name}" is called several times in one place, and only their order tells the calls apart. ` +
      "The code has changed since the last of them, so the next may do again what an earlier one did. " +
      "An idempotencyKey for each item would tell them apart."
  }
}

/** Whether this call's node was already in the plan when the earlier call began, and so is not that call moved. */
const wasPlanned = ({ round, enclosing, nodeId }: Dispatch, { at, attempt }: BegunCall) => {
  if (enclosing || nodeId === undefined) return false
  const { planRows, stored, nodes } = round.top
  const plannedId = round.nodes.nodeAt(nodeId)?.original?.id ?? nodeId
  const plans = planRows
    .filter(({ kind }) => kind === "plan")
    .map((row) => ({ at: row.at, ...parseEntry("plan", row.data) }))
  const then = stored.plans.get(plans.findLast((plan) => plan.at < at || plan.code === attempt.code)?.digest ?? "")
  return then !== undefined && !newCalls(then, nodes).some((gained) => gained.nodeId === plannedId)
}

/** A fleet may have workers for different flows. Their code differs all the time, and that is no deploy. */
const belongsToOtherWorkers = ({ env }: Round, flow: string) =>
  !env.registry.get(flow) &&
  env.cluster.peers().some(({ flows }) => flows.has(flow) && ![...flows].some((tag) => env.registry.get(tag)))

const areSiblings = async ({ env, address }: Round, runNo: number) => {
  const [own, other] = await Promise.all([address.lease.runNo, runNo].map((no) => env.reader.parentOf(no)))
  return typeof own?.parentNo === "number" && own.parentNo === other?.parentNo
}

const isAfter = (a: BegunCall, b: BegunCall) =>
  a.runNo === b.runNo && a.round !== b.round ? a.round > b.round : a.at > b.at

interface Earlier extends BegunCall {
  readonly step: Step
  readonly history: History
  readonly isSameRound: boolean
}

/** Gives nothing if the call is known to have had no effect, or retention has just deleted its run. */
const readEarlier = async (round: Round, begun: BegunCall): Promise<Earlier | undefined> => {
  const { env, address } = round
  const isSameRound = begun.runNo === address.lease.runNo && begun.round === address.ordinal
  const holder = isSameRound ? round.top.holderOf(begun.attempt.key) : undefined
  const history = holder?.history ?? (await readHistory(env.reader, begun))
  const step = history?.steps.get(begun.attempt.key)
  return history && step && mayHaveActed(step) ? { ...begun, step, history, isSameRound } : undefined
}

const outermostOf = ({ history: { steps }, step }: Earlier) => steps.get(outermostKey(steps, step.key))!

const isInLaterAttempt = ({ history }: Round) =>
  Object.values(history.opening.startedIn ?? {}).some((path) => !/^[1.]+$/.test(path))

/** A step started the earlier call's run, is being tried again, and has started this run in its place. */
const isRetriedChild = (round: Round, { step, history }: Earlier) => {
  const last = lastAttempt(step)
  const hasFailed = last.state === "outcome" && !last.data.ok
  const own = round.history.opening.startedIn ?? {}
  return (
    !hasFailed && Object.entries(history.opening.startedIn ?? {}).some(([key, path]) => (own[key] ?? path) !== path)
  )
}

/** Say `pay` ran inside one `refund` step, and new code calls it inside another. Could that be the same payment? */
const mayHaveChangedSteps = (
  { round, enclosing, nodeId }: Dispatch,
  { step, attempt }: Earlier,
  hasNoInput: boolean
) => {
  const { steps } = round.history
  const [before, around] = [stepsAround(steps, attempt.parent), stepsAround(steps, enclosing?.key)]
  const depth = before.findIndex((one, at) => one !== around[at])
  if (depth < 0) return false
  const [then, now] = [firstOf(before[depth]!), firstOf(around[depth]!)]
  // A loop wraps each call in an inline action, and only their order tells those apart.
  if (step.nodeId === nodeId) return now.inputDigest === undefined && !now.keyed
  // The plan itself calls the outer step twice with the same input, so two calls are intended.
  const isCalledTwice = then.inputDigest === now.inputDigest && round.reached.has(then.key)
  return !hasNoInput && !isCalledTwice
}

const mayHaveMoved = Effect.fnUntraced(function* (dispatch: Dispatch, call: IrreversibleCall, earlier: Earlier) {
  const { round, enclosing } = dispatch
  const { history, attempt } = earlier
  if (belongsToOtherWorkers(round, history.opening.flow)) return false
  const hasNoInput = call.input.kind === "none" && attempt.inputDigest === undefined
  // Each member of a fan-out has work of its own, and without an input nothing suggests otherwise.
  const isAlikeRun = earlier.runNo !== round.address.lease.runNo && history.opening.flow === call.site[0]
  if (hasNoInput && isAlikeRun && (yield* Effect.promise(() => areSiblings(round, earlier.runNo)))) return false

  const isOtherCode = attempt.code !== round.fingerprint
  const isInSameSteps =
    JSON.stringify(namesAround(history.steps, attempt.parent)) === JSON.stringify(call.site.slice(1))
  // The engine cannot see inside an implementation, so new code may have dropped the earlier call from it.
  if (isOtherCode && !isInSameSteps && !wasPlanned(dispatch, earlier)) return true
  // The rehearsal has shown that the earlier step is still in place. Only the code inside a step may differ.
  if (earlier.isSameRound)
    return isOtherCode && enclosing !== undefined && mayHaveChangedSteps(dispatch, earlier, hasNoInput)
  return !(yield* stillMakesCall(round, earlier, outermostOf(earlier), isOtherCode))
})

/** Rules out most earlier calls without reading their rounds. `own` is this run's latest call from the same site. */
const isPlainlyAnother = ({ round, enclosing }: Dispatch, begun: BegunCall, own: BegunCall | undefined) => {
  const { code, by } = begun.attempt
  const isSameCode = code === round.fingerprint
  // A loop or a fan-out, and nothing has been loaded since.
  if (begun.isSameSite && isSameCode && by?.id === round.env.workerId && !isInLaterAttempt(round)) return true
  // Equal items of a list are separate items.
  if (isInSameLoop(round, begun)) return true
  // A call by another node of this plan proves nothing about this node.
  if (!own || own === begun || (!enclosing && own.round === round.address.ordinal)) return false
  // This run has called from here since that call, or one version of the code made both calls.
  return isAfter(own, begun) || (!isSameCode && own.attempt.code === code)
}

const asRepeat = Effect.fnUntraced(function* (
  dispatch: Dispatch,
  call: IrreversibleCall,
  begun: BegunCall
): Effect.fn.Return<Repeat | undefined> {
  const earlier = yield* Effect.promise(() => readEarlier(dispatch.round, begun))
  if (!earlier) return undefined
  const isRetried = isRetriedChild(dispatch.round, earlier)
  if (!isRetried && !(yield* mayHaveMoved(dispatch, call, earlier))) return undefined

  const { step, history, attempt } = earlier
  const [outermost] = namesAround(history.steps, attempt.parent)
  const place = `${outermost === undefined ? "" : `inside "${outermost}", `}in the flow "${history.opening.flow}"`
  const input = call.input.kind === "payload" && attempt.inputDigest !== undefined ? " with the same input" : ""
  const why = isRetried
    ? "The step that started that run is being tried again, and has started this one in its place."
    : "The code has changed, and may have moved that call here."
  return {
    earlier: describeStep(earlier, step),
    message: `"${call.action}" cannot be undone, and has begun before ${place}${input}. ${why}`
  }
})

/** Say a deploy moves a payment to the next round, and takes a fee off it. The inputs differ, but a plan has lost it. */
const findLostCall = Effect.fnUntraced(function* (
  dispatch: Dispatch,
  call: IrreversibleCall
): Effect.fn.Return<Repeat | undefined> {
  const { round } = dispatch
  const ownNo = round.address.lease.runNo
  for (const begun of yield* Effect.promise(() => sampleCalls(round.env.reader.client, call, ownNo))) {
    if (begun.attempt.code === round.fingerprint || wasPlanned(dispatch, begun)) continue
    const earlier = yield* Effect.promise(() => readEarlier(round, begun))
    if (!earlier || earlier.isSameRound) continue
    const { runNo, step, history } = earlier
    const { flow } = history.opening
    // Another member of a fan-out has paid for something else.
    if (runNo !== ownNo && runNo !== call.family && flow === call.site[0]) continue
    if (!(yield* hasLostCall(round, earlier, outermostOf(earlier)))) continue
    return {
      earlier: { ...describeStep(earlier, step), hasOtherInput: true },
      message:
        `"${call.action}" cannot be undone, and has begun before in the flow "${flow}", with another input. ` +
        "The code has changed so that it is no longer called there, and may have moved that call here."
    }
  }
  return undefined
})

/** A damaged record cannot show that the call is another, so a person must say. */
const orUnreadable = (defect: unknown, { runNo, runId, round, attempt }: BegunCall): Effect.Effect<Repeat> =>
  isDamagedRecord(defect)
    ? Effect.succeed({
        earlier: { runNo, runId, round, key: attempt.key, hasResult: false },
        message: `"${attempt.action}" cannot be undone, and has begun before in a round whose record cannot be read.`
      })
    : Effect.die(defect)

/** In an item, a call that has moved repeats the item's own earlier call, whatever other items have done since. */
const findInOwnItem = Effect.fnUntraced(function* (dispatch: Dispatch, call: IrreversibleCall) {
  const { env, address, place, history, fingerprint } = dispatch.round
  const isFromOtherCode = (step: Step) => firstOf(step).action === call.action && firstOf(step).code !== fingerprint
  if (!place || ![...history.steps.values()].some(isFromOtherCode)) return undefined
  const at = [address.lease.runNo, address.ordinal] as const
  const found = yield* Effect.promise(() => findSameCallsInItem(env.reader.client, call, at, place))
  const own = found.find(({ isSameSite }) => isSameSite)
  for (const begun of found) {
    if (begun.attempt.key === dispatch.key || isPlainlyAnother(dispatch, begun, own)) continue
    const repeat = yield* asRepeat(dispatch, call, begun)
    if (repeat) return repeat
  }
  return undefined
})

/** The earlier call that a step which has not begun may repeat. */
export const findRepeat = Effect.fnUntraced(function* (
  dispatch: Dispatch,
  checksRaces: boolean
): Effect.fn.Return<Repeat | undefined> {
  const { env, address } = dispatch.round
  const inLostRace = checksRaces ? findInLostRace(dispatch) : undefined
  if (inLostRace || dispatch.round.isWholeFamily) return inLostRace
  const byOrder = dependsOnOrder(dispatch)
  if (byOrder) return byOrder
  const call = callOf(dispatch)
  const inOwnItem = yield* findInOwnItem(dispatch, call)
  if (inOwnItem) return inOwnItem
  const found = yield* Effect.promise(() => findSameCalls(env.reader.client, call, address.lease.runNo))
  const own = found.find(({ runNo, isSameSite }) => isSameSite && runNo === address.lease.runNo)
  const earlierFromHere = found.filter((one) => one.isSameSite && (one !== own || one.round < address.ordinal))
  for (const begun of found) {
    // A retry gives a step its old key, and the outside system drops the second call.
    if (begun.attempt.key === dispatch.key) continue
    // A loop's first call since a lost race has been put to a person, and its later ones need not be.
    const mayHaveLost = checksRaces && !earlierFromHere.some((later) => isAfter(later, begun))
    const judged = Effect.flatMap(
      mayHaveLost ? Effect.promise(() => findInLostElsewhere(dispatch, begun)) : Effect.undefined,
      (lost) =>
        lost || isPlainlyAnother(dispatch, begun, own) ? Effect.succeed(lost) : asRepeat(dispatch, call, begun)
    )
    const repeat = yield* Effect.catchDefect(judged, (defect) => orUnreadable(defect, begun))
    if (repeat) return repeat
  }
  if (found.length > 0) return undefined
  return yield* Effect.catchDefect(findLostCall(dispatch, call), (defect) =>
    isDamagedRecord(defect) ? Effect.undefined : Effect.die(defect)
  )
})
