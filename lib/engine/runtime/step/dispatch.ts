/** Dispatches an action: returns its recorded outcome if there is one, and otherwise runs attempts until there is. */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { memoize } from "effect/Function"
import * as Semaphore from "effect/Semaphore"
import { ConcurrentKeylessDispatch, IrreversibleRetryRequiresIdempotencyKey } from "../../../flow/Action/errors.ts"
import { mustNotRepeat } from "../../../flow/Action/inline.ts"
import { reportDispatch } from "../../../flow/Action/StepIdentity.ts"
import { Complete, type Result, Suspended } from "../../../flow/Flow/result.ts"
import { withStrictSuccess } from "../../../flow/input/strictCodec.ts"
import { type Attempt, lastAttempt, type Step } from "../../../store/history.ts"
import { AttemptEvidenceQuarantined } from "../../values/errors.ts"
import { readExitEager } from "../../values/exits.ts"
import { addToSet, getOrCreate } from "../../values/maps.ts"
import { findSkippedStep } from "../changedCode/inlineFit.ts"
import { mayBeShared, sharedResult } from "../loops/sharedSteps.ts"
import { holdIrreversibleStep } from "../questions/guard.ts"
import { reachQuestion, withAddress } from "../questions/steps.ts"
import { isInRace } from "../repeats/lostRace.ts"
import { guardAgainstRepeat } from "../repeats/repeats.ts"
import { rejoin, takesAnyInput, wouldRepeat } from "../round/carried.ts"
import { isAcceptedAsDamaged, unknownOutcome } from "../round/checkRecord.ts"
import { breaksPromise } from "../round/inheritedKeys.ts"
import { mayHaveActed, planChanged, type QuarantineReason, type Round, stepRef } from "../round/Round.ts"
import { recordEarlierResult, runAttempt } from "./attempt.ts"
import { differenceFrom, type Dispatch } from "./identify.ts"
import type { Outcome } from "./middleware.ts"
import { attemptsOf, backOff, consentToRetry } from "./retry.ts"

type StepResult = Result<unknown, unknown>

const suspended = new Suspended({})
const dies = (defect: unknown): StepResult => new Complete({ exit: Exit.die(defect) })

const hold = (round: Round, reason: QuarantineReason): StepResult => {
  round.halt(reason)
  return suspended
}

const doesNotFit = (round: Round, step: Step, message: string) =>
  hold(round, planChanged(`${message}.`, [stepRef(step)]))

const refuseUnfit = ({ round, action, key }: Dispatch, outcome: Outcome, hasRun: boolean, unfit: string) => {
  const step = round.history.steps.get(key)!
  if (outcome.data.decidedBy !== undefined) {
    const message = `The result entered for "${action.name}" does not fit it: ${unfit}`
    return hold(round, { ...unknownOutcome([step]), message })
  }
  if (hasRun || !round.hasNewCode) return undefined
  return doesNotFit(round, step, `The recorded result of "${action.name}" no longer fits its schema: ${unfit}`)
}

const report = ({ round, key, enclosing, nodeId }: Dispatch, outcome: Outcome, hasRun: boolean) => {
  if (!outcome.data.ok && !enclosing) round.failures.push({ step: round.history.steps.get(key)!, nodeId })
  const { attempt, happened = [outcome.at, outcome.seq] as const, cached } = outcome.data
  return reportDispatch({ outcome: hasRun && !cached ? "executed" : "replayed", stepKeyDigest: key, attempt, happened })
}

const deliver = (dispatch: Dispatch, outcome: Outcome, hasRun: boolean): Effect.Effect<StepResult> => {
  const { action } = dispatch
  let unfit: string | undefined
  const isTyped = outcome.data.decidedBy !== undefined && dispatch.round.history.opening.strict
  const read = readExitEager(outcome.exit!, isTyped ? withStrictSuccess(action) : action, (error) => {
    unfit = error.message
    return Effect.die(new TypeError(`The result of the action "${action.name}" cannot be read back: ${error.message}`))
  })
  return Effect.flatMapEager(read, (exit) => {
    const refusal = unfit === undefined ? undefined : refuseUnfit(dispatch, outcome, hasRun, unfit)
    return refusal ? Effect.succeed(refusal) : Effect.as(report(dispatch, outcome, hasRun), new Complete({ exit }))
  })
}

/** The attempt to replay or continue. A later try of `Action.retry` reuses that of a step which runs only once. */
const standingAttempt = (dispatch: Dispatch, step: Step | undefined): Attempt | undefined => {
  const own = attemptsOf(dispatch).at(-1)
  if (own || !step) return own
  const last = lastAttempt(step)
  const isOnce = dispatch.action.tier === "irreversible" || dispatch.scope === undefined
  return isOnce && (last.state !== "outcome" || last.data.ok) ? last : undefined
}

/** Inline actions have no address, so a new irreversible one is checked against its neighbours when it comes. */
const checkNeighbours = Effect.fnUntraced(function* (dispatch: Dispatch) {
  const { round, action } = dispatch
  const fiber = yield* Effect.fiber
  // Neighbours on other fibers get a turn in which to replay first.
  if (findSkippedStep(dispatch, fiber)) yield* Effect.yieldNow
  const step = findSkippedStep(dispatch, fiber)
  const message = `The irreversible action "${action.name}" would run where the record has other steps`
  return step && doesNotFit(round, step, message)
})

/** A halted round is checked too, for previews and so that one hold lists every step. A rollback cannot be held. */
const needsGuard = ({ round, action, enclosing }: Dispatch) =>
  action.tier === "irreversible" &&
  !round.isUnwinding &&
  (!round.isHalted || enclosing?.mustFinish || round.isDryRun || round.quarantine?.cause === "may_repeat")

/** An action called from code is keyed by the order of the calls, so new code may give its key to another call. */
const differenceWithin = ({ round, action, scope, inputDigest }: Dispatch, { state, data }: Attempt) => {
  const isHarmless = scope === undefined || (state !== "outcome" && data.tier === "sealed")
  const isAnyVersion = state === "outcome" && round.history.carried.ids.has(data.key)
  const fitsVersion = isAnyVersion || data.version === action.implementationVersion
  const fitsInput = data.inputDigest === inputDigest || takesAnyInput(round, data.key)
  if (isHarmless || (fitsInput && fitsVersion)) return undefined
  return `The step "${data.action}" has begun, but would now be given another input or version`
}

const resolve = Effect.fnUntraced(function* (dispatch: Dispatch): Effect.fn.Return<StepResult> {
  const { round, action, key, enclosing, callerAttempt } = dispatch
  const actionName = action.name
  for (let hasRun = false; ; hasRun = true) {
    const step = round.history.steps.get(key)
    const last = standingAttempt(dispatch, step)
    const difference = last && differenceWithin(dispatch, last)
    if (difference) return doesNotFit(round, step!, difference)
    if (last?.state === "outcome") {
      if (isAcceptedAsDamaged(round, last)) {
        const message = `The recorded outcome of "${actionName}" is damaged`
        return dies(new AttemptEvidenceQuarantined({ actionName, message }))
      }
      if (last.data.retryAt !== undefined) {
        if (!(yield* backOff(dispatch, last.data, last.exit!))) return suspended
      } else if (last.data.ok || !round.waits.isDone(consentToRetry(last.data))) {
        return yield* deliver(dispatch, last, hasRun)
      }
    }
    const shared = !step && mayBeShared(dispatch) && (yield* sharedResult(dispatch))
    if (shared) {
      round.passwords.learnFrom(shared.exit)
      if (yield* recordEarlierResult(dispatch, shared)) continue
      return suspended
    }
    const begun = last?.state === "outcome" ? undefined : last
    const attempt = begun?.data.attempt ?? Math.max(callerAttempt, step ? lastAttempt(step).data.attempt + 1 : 1)
    // A person has seen an undo fail, and has asked for another try.
    const isAskedFor =
      round.history.opening.undoing && last?.state === "outcome" && round.waits.isDone(consentToRetry(last.data))
    if (step && mustNotRepeat(action) && begun?.state !== "cleared" && !isAskedFor) {
      if (!begun) return dies(new IrreversibleRetryRequiresIdempotencyKey({ actionName, attempt }))
      return hold(round, unknownOutcome([step]))
    }
    const isNewEffect =
      action.tier === "irreversible" && !enclosing?.mustFinish && (!begun || begun.state === "cleared")
    if (isNewEffect && (yield* holdIrreversibleStep(round, actionName, dispatch.nodeId))) return suspended
    const isGuarded = !(step && mayHaveActed(step)) && needsGuard(dispatch)
    // A step in a race first waits for its rivals' payments, so only then is it known what they have done.
    const waitsForRivals = isGuarded && !round.isHalted && isInRace(dispatch)
    if (isGuarded) {
      const verdict = (yield* checkNeighbours(dispatch)) ? "held" : yield* guardAgainstRepeat(dispatch, !waitsForRivals)
      if (verdict === "held") return suspended
      if (verdict === "recorded") continue
    }
    if (round.isHalted && !enclosing?.mustFinish && !round.admits(dispatch.nodeId, action)) return suspended
    const mayBegin = waitsForRivals
      ? Effect.map(guardAgainstRepeat(dispatch, true), (verdict) => verdict === "begin")
      : undefined
    if (!(yield* runAttempt(withAddress(dispatch, begun !== undefined), attempt, begun, mayBegin))) return suspended
  }
})

const locksOf = memoize((_round: Round) => new Map<string, { readonly turn: Semaphore.Semaphore; users: number }>())

/** Dispatches with the same key take turns, so that the later ones find the outcome of the first. */
const inTurn = ({ round, key }: Dispatch, effect: Effect.Effect<StepResult>) => {
  const locks = locksOf(round.top)
  const lock = getOrCreate(locks, key, () => ({ turn: Semaphore.makeUnsafe(1), users: 0 }))
  lock.users++
  return Effect.onExitPrimitive(lock.turn.withPermit(effect), () => {
    if (--lock.users === 0) locks.delete(key)
    return undefined
  })
}

const refuseIfConcurrent = ({ caller, action }: Dispatch, scope: string, effect: Effect.Effect<StepResult>) => {
  const { keylessInFlight } = caller.actionState
  if (keylessInFlight.has(scope))
    return Effect.succeed(dies(new ConcurrentKeylessDispatch({ actionName: action.name })))
  keylessInFlight.add(scope)
  return Effect.onExitPrimitive(effect, () => void keylessInFlight.delete(scope))
}

export const dispatchStep = (dispatch: Dispatch): Effect.Effect<StepResult> => {
  const { round, action, key, scope, enclosing, nodeId } = dispatch
  const ownNode = enclosing ? undefined : nodeId
  round.reached.set(key, action)
  if (enclosing) {
    enclosing.unreached?.delete(key)
    addToSet(round.stepsInside, enclosing.key, key)
  }
  reachQuestion(dispatch)
  if (ownNode !== undefined) {
    const begun = round.stepAt.get(ownNode)
    const difference = begun && differenceFrom(begun, dispatch)
    if (difference) return Effect.succeed(doesNotFit(round, begun, difference))
    const call = { action: action.name, inputDigest: dispatch.inputDigest }
    const repeat = round.history.steps.has(key)
      ? undefined
      : (wouldRepeat(round, call) ?? breaksPromise(round, ownNode, call, action.idempotencyKey !== undefined))
    if (repeat) return Effect.succeed(hold(round, repeat))
    if (round.history.carried.ahead.get(key) === ownNode) rejoin(round, key)
    round.nodes.set(ownNode, "running")
  }
  const resolved = resolve(dispatch)
  const guarded = scope === undefined ? inTurn(dispatch, resolved) : refuseIfConcurrent(dispatch, scope, resolved)
  if (ownNode === undefined) return guarded
  return Effect.map(guarded, (result) => {
    if (result === suspended) round.nodes.set(ownNode, "waiting")
    return result
  })
}
