/** Runs one attempt of a step, and records what came of it before anything can depend on that. */
import * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import {
  CurrentAttempt,
  CurrentInvocationKey,
  CurrentOrdinal,
  EnclosingAttempts,
  StepSiteLength
} from "../../../flow/Action/context.ts"
import { IrreversibleRetryRequiresIdempotencyKey } from "../../../flow/Action/errors.ts"
import { mustNotRepeat } from "../../../flow/Action/inline.ts"
import { DispatchSite } from "../../../flow/Action/StepIdentity.ts"
import { isolate, isSuspension, letsDefectEscape, withoutInterrupts } from "../../../flow/Flow/suspension.ts"
import { FlowInstance } from "../../../flow/FlowRuntime/instance.ts"
import { adoptWaits, FreshInstance, type Instance, noteAwaiting } from "../../../flow/strand.ts"
import { sha256 } from "../../../plan/digest.ts"
import { type AttemptData, type Masks, type OutcomeData, waitReasons } from "../../../store/entries.ts"
import { type Attempt, putAttempt } from "../../../store/history.ts"
import { callColumn } from "../../../store/irreversibleCalls.ts"
import { masksOf, writeDefect, writeEncoded, type Written } from "../../values/exits.ts"
import { boundedJson } from "../../values/limits.ts"
import { columnForSharing } from "../loops/sharedSteps.ts"
import { contendAttempt } from "../races/contend.ts"
import { guardRacedPayment } from "../races/racedPayments.ts"
import { watchRaces } from "../races/raceSides.ts"
import { callOf } from "../repeats/irreversibleCall.ts"
import { scopeFor } from "../round/cleanups.ts"
import { leavesDoubt } from "../round/inDoubt.ts"
import { CurrentStep, type RunningStep } from "../round/RunningStep.ts"
import { withGrace } from "./grace.ts"
import type { Dispatch } from "./identify.ts"
import { AttemptLog, loggingTo } from "./logs.ts"
import { type AttemptWrapper, CurrentMiddleware, isCacheable, type Outcome, usesWorkspace } from "./middleware.ts"
import { observeAttempt } from "./observeAttempt.ts"
import { originatorOf } from "./originator.ts"
import { decideRetry } from "./retry.ts"
import { holdAsUnknown, stepFailureOf, withDoubtStated } from "./stepFailure.ts"
import { isolateWithTimeout } from "./timeout.ts"

const describeAttempt = (dispatch: Dispatch, attempt: number, startedAt: number): AttemptData => {
  const { round, action, key, pass, enclosing, nodeId, site, inputDigest } = dispatch
  return {
    key,
    attempt,
    pass,
    action: action.name,
    tier: action.tier,
    keyed: action.idempotencyKey !== undefined || undefined,
    version: action.implementationVersion,
    node: round.nodes.positionOf(nodeId),
    parent: enclosing?.key,
    site,
    inputDigest,
    inputMasks: action.input && masksOf(action.input.schema, action.input.json),
    inputPasswords: round.passwords.in(action.input?.json),
    question: dispatch.question,
    startedAt,
    by: action.tier === "irreversible" ? originatorOf(round.env) : undefined,
    code: action.tier === "irreversible" || (enclosing && action.kind === "user") ? round.fingerprint : undefined
  }
}

/** A cached value stays as secret as it was where it came from, whatever the reader's schema says. */
const joinMasks = (own: Masks | undefined, cached: Masks | undefined): Masks | undefined =>
  cached ? [...new Map([...(own ?? []), ...cached].map((path) => [JSON.stringify(path), path])).values()] : own

const inputText = ({ action }: Dispatch) =>
  action.input && boundedJson(`The payload of the action "${action.name}"`, action.input.json)

/** Adds an outcome to the history in memory once the store has accepted it. If the store refuses, the round halts. */
const keepOnceAccepted = ({ round, nodeId }: Dispatch, outcome: Outcome, recorded: Effect.Effect<boolean>) =>
  Effect.map(recorded, (isAccepted) => {
    if (isAccepted) putAttempt(round.history.steps, outcome, { nodeId, input: undefined })
    else round.halt()
    return isAccepted ? outcome : undefined
  })

/** Records a step that does not run, because it is given the outcome of an earlier one: by a person, or by its key. */
export const recordEarlierResult = (dispatch: Dispatch, earlier: Outcome, decidedBy?: string) => {
  const { round, callerAttempt } = dispatch
  const { ok, digest, exitMasks } = earlier.data
  const at = round.env.now()
  const data = { ...describeAttempt(dispatch, callerAttempt, at), ok, digest, exitMasks, decidedBy }
  const outcome = { ...earlier, data, at, seq: round.journal.nextSeq }
  const values = { input: inputText(dispatch), exit: earlier.exit }
  return keepOnceAccepted(dispatch, outcome, round.journal.record("outcome", data, values))
}

class AttemptRun {
  /** Its body has ended, and all that is left is to record how. */
  hasReturned = false
  readonly #data: AttemptData
  readonly #instance: Instance
  readonly #enclosing: RunningStep
  readonly #enteredAt: number
  /** The step's input, until an entry that holds it has been written. */
  #input: string | undefined
  #takeBackStart: (() => boolean) | undefined
  #usesScope = false
  #mayHaveTakenEffect: true | undefined
  readonly #wasInDoubt: boolean

  constructor(
    readonly dispatch: Dispatch,
    attempt: number,
    readonly before: Attempt | undefined,
    readonly wrapper: AttemptWrapper | undefined
  ) {
    const { round, action, key, nodeId, caller, enclosing, pass } = dispatch
    this.#enteredAt = round.env.now()
    this.#data = describeAttempt(dispatch, attempt, before?.data.startedAt ?? this.#enteredAt)
    if (wrapper) Object.assign(this.#data, wrapper.notes)
    const step = round.history.steps.get(key)
    if (!step) this.#input = inputText(dispatch)
    const previous = step?.attempts.findLast(({ data }) => data.attempt < attempt)
    this.#wasInDoubt = previous !== undefined && leavesDoubt(previous)
    this.#instance = new FreshInstance(caller, () => {
      this.#usesScope = true
      return scopeFor(round, { key, action: action.name })
    })
    const mustFinish = mustNotRepeat(action) || enclosing?.mustFinish === true
    const inside = round.stepsInside.get(key)
    const unreached = inside && new Set(inside)
    const isReentry = before?.state === "suspended"
    const hasTimeout = action.timeout !== undefined
    this.#enclosing = { key, attempt, pass, enclosing, nodeId, mustFinish, hasTimeout, isReentry, unreached }
  }

  run(): Effect.Effect<Outcome | undefined> {
    return Effect.uninterruptibleMask((restore) =>
      Effect.flatMapEager(this.#begin(), (hasBegun) =>
        hasBegun ? Effect.flatMap(restore(this.#body()), (exit) => this.#conclude(exit)) : Effect.undefined
      )
    )
  }

  #remember(state: "started" | "suspended"): void {
    const { round, nodeId } = this.dispatch
    const entry = { state, data: this.#data, seq: round.journal.nextSeq, at: round.env.now() }
    putAttempt(round.history.steps, entry, { nodeId, input: undefined })
  }

  /** A sealed attempt may simply run again, so its start is only bookkeeping. Any other must be durable first. */
  #begin(): Effect.Effect<boolean> {
    const { round, action, enclosing } = this.dispatch
    const data = this.#data
    const values = { input: this.#input }
    const { isReentry } = this.#enclosing
    if (action.tier === "sealed" && (isReentry || !round.journal.isAhead)) {
      // A waiting step is entered again at every wake of its run. Writing nothing then keeps the journal small.
      this.#takeBackStart = isReentry ? () => true : round.journal.note("started", () => data, values)
      this.#remember("started")
      return Effect.succeed(true)
    }
    const mayBeRefused = !round.isUnwinding && !enclosing?.mustFinish
    const { lease, ordinal } = round.address
    const call =
      action.tier === "irreversible"
        ? callColumn(callOf(this.dispatch), lease.runNo, ordinal, this.#enteredAt)
        : undefined
    return Effect.map(round.journal.record("started", data, { ...values, call }, mayBeRefused), (isAccepted) => {
      if (isAccepted) this.#remember("started")
      else round.halt()
      return isAccepted
    })
  }

  #body(): Effect.Effect<Exit.Exit<unknown, unknown>> {
    const log = new AttemptLog(this.dispatch.round, this.#data)
    const { action } = this.dispatch
    const code = Effect.withFiber((fiber) => {
      this.#enclosing.fiber = this.#instance.fiber = fiber
      return Effect.scoped(action.executeEncoded as Effect.Effect<unknown, unknown>)
    })
    const body =
      action.timeout === undefined
        ? isolate(code)
        : isolateWithTimeout(action.name, action.timeout, this.#instance, code)
    const logged = Effect.onExitPrimitive(this.wrapper?.around(body) ?? body, () => log.close())
    return Effect.setContext(logged, loggingTo(log, this.#servicesInside()))
  }

  /** Adds only the services that differ, because each addition slows every lookup. */
  #servicesInside(): Context.Context<FlowInstance> {
    const { key, services } = this.dispatch
    const { attempt } = this.#data
    let inside = Context.add(watchRaces(services), FlowInstance, this.#instance)
    inside = Context.add(inside, CurrentStep, this.#enclosing)
    inside = Context.add(inside, CurrentInvocationKey, key)
    if (Context.get(services, CurrentAttempt) !== attempt) inside = Context.add(inside, CurrentAttempt, attempt)
    if (Context.get(services, EnclosingAttempts).length > 0) inside = Context.add(inside, EnclosingAttempts, [])
    if (Context.get(services, CurrentOrdinal)) inside = Context.add(inside, CurrentOrdinal, undefined)
    return Context.add(inside, StepSiteLength, Context.getOrUndefined(services, DispatchSite)?.length ?? 0)
  }

  #conclude(own: Exit.Exit<unknown, unknown>): Effect.Effect<Outcome | undefined> {
    const { round, action, caller } = this.dispatch
    this.hasReturned = true
    const stated = action.tier === "irreversible" ? withDoubtStated(own, action.name) : own
    const exit = this.#enclosing.refusal ? Exit.die(this.#enclosing.refusal) : stated
    const startIsUnwritten = this.#takeBackStart?.() ?? false
    if (!startIsUnwritten) this.#input = undefined
    if (this.wrapper) Object.assign(this.#data, this.wrapper.notes)

    const startsOver = this.#enclosing.startsOver && !this.#enclosing.refusal
    if (startsOver) round.halt()
    if (startsOver || isSuspension(this.#instance, exit)) {
      if (!mustNotRepeat(action)) return Effect.sync(() => this.#suspend(startIsUnwritten))
      // The engine stopped it, not a wait of its own. It stays `started`, as if a crash had cut it off.
      if (round.isHalted && !this.#instance.awaiting) return Effect.undefined
      const refusal = new IrreversibleRetryRequiresIdempotencyKey({
        actionName: action.name,
        attempt: this.#data.attempt
      })
      return this.#record(writeDefect(refusal), undefined)
    }
    if (Exit.isFailure(exit) && letsDefectEscape(caller, exit.cause)) return Effect.die(Cause.squash(exit.cause))
    const failure = stepFailureOf(exit)
    if (failure && mustNotRepeat(action)) return Effect.sync(() => holdAsUnknown(round, this.#data.key, failure))
    // A defect is no answer from the other system, so it does not settle what an earlier attempt did.
    const isUnanswered = failure || (this.#wasInDoubt && Exit.isFailure(exit) && !Cause.hasFails(exit.cause))
    this.#mayHaveTakenEffect = isUnanswered && action.tier === "irreversible" ? true : undefined
    const written = this.#write(Exit.isSuccess(exit) ? exit : Exit.failCause(withoutInterrupts(exit.cause)))
    if (written.ok) return this.#record(written, undefined)
    return Effect.flatMap(decideRetry(this.dispatch, this.#data, written), (plan) =>
      this.#record(plan.written, plan.retryAt)
    )
  }

  #write(exit: Exit.Exit<unknown, unknown>): Written {
    const { action } = this.dispatch
    try {
      return writeEncoded(exit, action, `the action "${action.name}"`)
    } catch (defect) {
      return writeDefect(defect)
    }
  }

  #suspend(startIsUnwritten: boolean): undefined {
    const { round, caller, key, nodeId, action } = this.dispatch
    const instance = this.#instance
    const data = this.#data
    if (!startIsUnwritten || !this.#enclosing.isReentry)
      round.journal.note("suspended", () => data, { input: this.#input })
    this.#remember("suspended")
    if (!instance.awaiting && !round.isHalted) {
      const { reason = waitReasons.event, wakeAt, token } = instance.waiting ?? {}
      round.waits.open(`Park/${key}`, nodeId, { reason, wakeAt, detail: { token, subject: action.name } })
      noteAwaiting(instance, [`Park/${key}`])
    }
    adoptWaits(caller, instance)
  }

  /** When the step counts as finished in a race: when its wait completed, plus the time that it worked after that. */
  #happened(): OutcomeData["happened"] {
    const { round, action } = this.dispatch
    const { waitedFor } = this.#enclosing
    if (!waitedFor || action.kind !== "user") return waitedFor
    return this.before ? [waitedFor[0] + round.env.now() - this.#enteredAt, waitedFor[1]] : undefined
  }

  /**
   * A sleep or a signal only returns a completion that is already stored, so its outcome needs no commit of its own.
   * This holds only in a plan, whose next step commits before it acts. A handler or a finalizer could act at once.
   */
  #mayShareCommit({ ok, happened, tier }: OutcomeData): boolean {
    const { round, action, enclosing, nodeId } = this.dispatch
    const onlyWaited = ok && happened !== undefined && tier === "sealed" && action.kind !== "user"
    return onlyWaited && !enclosing && nodeId !== undefined && !round.hasFinalizers
  }

  #record(written: Written, retryAt: number | undefined): Effect.Effect<Outcome | undefined> {
    const { round, action, enclosing, nodeId } = this.dispatch
    const { ok, text, masks } = round.passwords.listInOutcome(action, written)
    const data: OutcomeData = {
      ...this.#data,
      ok,
      digest: sha256(text),
      exitMasks: joinMasks(masks, this.wrapper?.notes.exitMasks),
      retryAt,
      mayHaveTakenEffect: this.#mayHaveTakenEffect,
      happened: this.#happened(),
      files: this.#enclosing.usesFiles,
      cleanup: this.#usesScope || undefined
    }
    const outcome: Outcome = { state: "outcome", data, exit: text, seq: round.journal.nextSeq, at: round.env.now() }
    const values = { input: this.#input, exit: text, call: ok ? columnForSharing(this.dispatch) : undefined }
    const sharesCommit = this.#mayShareCommit(data)
    if (sharesCommit) round.journal.noteAhead(data, values)
    const recorded = sharesCommit ? Effect.succeed(true) : round.journal.record("outcome", data, values)
    if (enclosing || nodeId === undefined) round.waits.release(nodeId, this.#instance.awaiting ?? [])
    // A user's step may set a clock for a later step to await, so only the waits that it awaited are released.
    else round.waits.release(nodeId, action.kind !== "user" ? undefined : round.waits.awaitedBy(nodeId))
    return keepOnceAccepted(this.dispatch, outcome, recorded)
  }
}

/**
 * Returns nothing if the attempt suspended or was refused. `before` is its record, if it has begun already.
 * `mayBegin` has the last word on an irreversible attempt, once the races around it have let it through.
 */
export const runAttempt = (
  dispatch: Dispatch,
  attempt: number,
  before: Attempt | undefined,
  mayBegin?: Effect.Effect<boolean>
): Effect.Effect<Outcome | undefined> =>
  Effect.suspend(() => {
    const run = (wrapper?: AttemptWrapper) => {
      const { mode } = dispatch.round
      const observer = mode.kind === "drive" ? mode.observer : undefined
      let running: AttemptRun | undefined
      const begin = (given: Dispatch) => (running = new AttemptRun(given, attempt, before, wrapper)).run()
      const begun = observer
        ? observeAttempt(observer, dispatch, { attempt, isReentry: before?.state === "suspended" }, begin)
        : begin(dispatch)
      return dispatch.action.tier === "irreversible"
        ? withGrace(dispatch.round, begun, () => running?.hasReturned === true)
        : begun
    }
    const whole = () =>
      usesWorkspace(dispatch) || isCacheable(dispatch)
        ? Context.get(dispatch.services, CurrentMiddleware)(dispatch, attempt, run)
        : run()
    if (dispatch.action.tier !== "irreversible") return whole()
    const checked = Effect.flatMap(mayBegin ?? Effect.succeed(true), (may) => (may ? whole() : Effect.undefined))
    return guardRacedPayment(dispatch, contendAttempt(dispatch, before, checked))
  })
