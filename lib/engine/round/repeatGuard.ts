/**
 * The last check before an irreversible step begins. Say a deploy moves `pay` from a finished step into a later one.
 * No plan shows that, so the engine asks instead whether the run's family has begun the same call somewhere else.
 */
import * as Effect from "effect/Effect"
import { idempotencyText } from "../../flow/Action/keys.ts"
import { outermostKey } from "../../store/carried.ts"
import type { EarlierStep } from "../../store/entries.ts"
import { foldHistory, type History, lastAttempt, planDigests, type Step } from "../../store/history.ts"
import { type BegunCall, findSameCalls, type IrreversibleCall } from "../../store/irreversibleCalls.ts"
import { mayHaveActed } from "../adopt/record.ts"
import type { Dispatch } from "./identify.ts"
import { familyOf, firstOf, type Round } from "./Round.ts"
import { isBeneath, stillMakesCall } from "./stillCalled.ts"

/** The names of the steps around a step, outermost first. */
const namesAround = (steps: History["steps"], parentKey: string | undefined): ReadonlyArray<string> => {
  const names: Array<string> = []
  for (let step = steps.get(parentKey ?? ""); step && names.length < steps.size;) {
    names.unshift(firstOf(step).action)
    step = steps.get(firstOf(step).parent ?? "")
  }
  return names
}

const inputOf = ({ action, inputDigest }: Dispatch): IrreversibleCall["input"] => {
  if (inputDigest !== undefined) return { kind: "payload", text: inputDigest }
  const key = idempotencyText(action.idempotencyKey)
  return { kind: key === null ? "none" : "key", text: JSON.stringify(key) }
}

export const callOf = (dispatch: Dispatch): IrreversibleCall => {
  const { round, action, enclosing } = dispatch
  const { opening, steps } = round.history
  const site = [opening.flow, ...namesAround(steps, enclosing?.key)]
  return { family: familyOf(round), action: action.name, input: inputOf(dispatch), site }
}

export interface Repeat {
  readonly message: string
  readonly earlier: EarlierStep
}

const describeStep = ({ key, nodeId: node, attempts }: Step) => ({
  key,
  node,
  hasResult: attempts.some((made) => made.state === "outcome" && made.data.ok)
})

/** A loop inside a step calls an inline action many times, and nothing but their order tells the calls apart. */
const dependsOnOrder = ({ round, action, inputDigest, previousKey }: Dispatch): Repeat | undefined => {
  const previous = inputDigest === undefined ? round.history.steps.get(previousKey ?? "") : undefined
  const code = previous && firstOf(previous).code
  if (code === undefined || code === round.fingerprint) return undefined
  const { lease, runId, ordinal } = round.address
  return {
    earlier: { runNo: lease.runNo, runId, round: ordinal, ...describeStep(previous!) },
    message:
      `"${action.name}" is called several times in one place, and only their order tells the calls apart. ` +
      "The code has changed since the last of them, so the next may do again what an earlier one did."
  }
}

/** Whether this round's plan had all its present calls to the action by the time that the earlier call began. */
const wasPlanned = ({ round, action }: Dispatch, at: number) => {
  const digest = planDigests(round.stored.rows.filter((row) => row.at <= at)).at(-1)
  const [then, now] = [round.stored.plans.get(digest ?? ""), round.nodes.plan].map(
    (plan) => plan?.nodes.filter((node) => node.action === action.name).length ?? 0
  )
  return now! <= then!
}

/** A fleet may have workers for different flows. Their code differs all the time, and that is no deploy. */
const belongsToOtherWorkers = ({ core }: Round, flow: string) =>
  !core.registry.get(flow) &&
  core.fleet?.peers.all.some(({ flows }) => flows.has(flow) && ![...flows].some((tag) => core.registry.get(tag)))

const areSiblings = async ({ core, address }: Round, runNo: number) => {
  const [own, other] = await Promise.all([address.lease.runNo, runNo].map((no) => core.reader.parentOf(no)))
  return typeof own?.parentNo === "number" && own.parentNo === other?.parentNo
}

const isAfter = (a: BegunCall, b: BegunCall) =>
  a.runNo === b.runNo && a.round !== b.round ? a.round > b.round : a.at > b.at

/** `own` is the latest such call that this run has made from the site of this one. */
const judge = Effect.fnUntraced(function* (
  dispatch: Dispatch,
  call: IrreversibleCall,
  earlier: BegunCall,
  own: BegunCall | undefined
): Effect.fn.Return<Repeat | undefined> {
  const { round, action, enclosing, nodeId } = dispatch
  const { core, address } = round
  const { key, code, by } = earlier.attempt
  const isOtherCode = code !== round.fingerprint
  // A loop or a fan-out, and nothing has been loaded since.
  const { startedIn = {} } = round.history.opening
  const isLaterAttempt = Object.values(startedIn).some((path) => !/^[1.]+$/.test(path))
  if (earlier.isSameSite && !isOtherCode && by?.id === core.owner && !isLaterAttempt) return undefined
  // The run has called from here with that call behind it, or the code that made that call made both.
  if (own && own !== earlier && (isAfter(own, earlier) || (isOtherCode && own.attempt.code === code))) return undefined

  const isSameRun = earlier.runNo === address.lease.runNo
  const isSameRound = isSameRun && earlier.round === address.ordinal
  const stored = isSameRound ? undefined : yield* Effect.promise(() => core.reader.round(earlier.runNo, earlier.round))
  // Retention has just deleted its run.
  if (stored?.rows.length === 0) return undefined
  const { steps, opening } = stored ? foldHistory(stored.rows, stored.plans) : round.history
  const step = steps.get(key)
  if (!step || !mayHaveActed(step) || belongsToOtherWorkers(round, opening.flow)) return undefined

  const described = { runNo: earlier.runNo, runId: earlier.runId, round: earlier.round, ...describeStep(step) }
  const hasFailed = !described.hasResult && lastAttempt(step).state === "outcome"
  if (!hasFailed && Object.entries(opening.startedIn ?? {}).some(([at, path]) => (startedIn[at] ?? path) !== path)) {
    const message =
      `"${action.name}" cannot be undone, and has begun before in the flow "${opening.flow}". ` +
      "The step that started that run is being tried again, and has started this one in its place."
    return { earlier: described, message }
  }

  const hasNoInput = call.input.kind === "none" && earlier.attempt.inputDigest === undefined
  // Each member of a fan-out has work of its own, and without an input nothing suggests otherwise.
  if (hasNoInput && !isSameRun && opening.flow === call.site[0]) {
    if (yield* Effect.promise(() => areSiblings(round, earlier.runNo))) return undefined
  }

  const around = namesAround(steps, firstOf(step).parent)
  const isInSameSteps = JSON.stringify(around) === JSON.stringify(call.site.slice(1))
  const outermost: Step = steps.get(outermostKey(steps, key))!
  const isPlanned = !enclosing && nodeId !== undefined
  const place = around.length > 0 ? `inside "${around[0]}", in the flow` : "in the flow"
  const repeat: Repeat = {
    earlier: described,
    message:
      `"${action.name}" cannot be undone, and has begun before ${place} "${opening.flow}"` +
      `${hasNoInput ? "" : " with the same input"}. The code has changed, and may have moved that call here.`
  }

  if (isSameRound) {
    // One plan shows both, or else an adoption has shown a person the call that the plan gained.
    if (isPlanned) return undefined
    if (!isInSameSteps) return isOtherCode ? repeat : undefined
    return isOtherCode && !hasNoInput && step.nodeId !== nodeId ? repeat : undefined
  }
  // Nothing can see into an implementation, so under other code the earlier call may be gone from it.
  if (isOtherCode && !isInSameSteps) {
    const isKnown =
      isPlanned && (wasPlanned(dispatch, earlier.at) || (yield* Effect.promise(() => isBeneath(round, earlier))))
    if (!isKnown) return repeat
  }
  return (yield* stillMakesCall(round, earlier, outermost, isOtherCode)) ? undefined : repeat
})

/** The earlier call that a step which has not begun may repeat. */
export const findRepeat = Effect.fnUntraced(function* (dispatch: Dispatch): Effect.fn.Return<Repeat | undefined> {
  const { core, address } = dispatch.round
  if (dispatch.round.isWholeFamily) return undefined
  const byOrder = dependsOnOrder(dispatch)
  if (byOrder) return byOrder
  const call = callOf(dispatch)
  const found = yield* Effect.promise(() => findSameCalls(core.reader.client, call, address.lease.runNo))
  const own = found.find(({ runNo, isSameSite }) => isSameSite && runNo === address.lease.runNo)
  for (const earlier of found) {
    // A retry gives a step its old key, and the outside system drops the second call.
    const repeat = earlier.attempt.key === dispatch.key ? undefined : yield* judge(dispatch, call, earlier, own)
    if (repeat) return repeat
  }
  return undefined
})
