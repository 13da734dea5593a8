/** One claim on a run: it drives round after round, until the run ends, parks, or must be let go. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import type * as Fiber from "effect/Fiber"
import * as Scope from "effect/Scope"
import { quarantineOwn } from "../../store/commands/quarantine.ts"
import type { EntryData } from "../../store/entries.ts"
import type { StoredRound } from "../../store/Reader.ts"
import { isDamagedRecord } from "../../store/records.ts"
import type { Claim, Completed, Lease, NewEntry, Release, RoundRows } from "../../store/write/changes.ts"
import { StoreUnavailable, type Writer } from "../../store/write/Writer.ts"
import type { Cluster } from "../cluster/Cluster.ts"
import { describe } from "../values/defects.ts"
import { interrupted } from "../values/exits.ts"
import { hasUncheckedSteps } from "./changedCode/inlineFit.ts"
import type { Environment } from "./Environment.ts"
import type { Followers } from "./following/Followers.ts"
import type { Observer } from "./Observer.ts"
import { passOn } from "./passOn.ts"
import { staleAnswers } from "./questions/staleAnswers.ts"
import { type AdvanceOptions, advanceRound, type Next } from "./round/advanceRound.ts"
import { unfinishedIrreversible } from "./round/checkRecord.ts"
import { missedRollbacks, noteLostCleanups } from "./round/cleanups.ts"
import { cancelled, type Ending, markUnknown, unwind } from "./round/ending.ts"
import type { HandlerCall } from "./round/HandlerCall.ts"
import { freshRound } from "./round/Journal.ts"
import { type QuarantineReason, Round } from "./round/Round.ts"
import { freeUnusedSignals } from "./round/signals.ts"
import { advanceUndo } from "./undo/advanceUndo.ts"
import { UndoneRounds } from "./undo/UndoneRounds.ts"
import { openUndoing } from "./undo/undoOpenings.ts"

export interface DriveParts {
  readonly env: Environment
  readonly writer: Writer
  readonly cluster: Pick<Cluster, "mayDrive" | "whoIsLeft">
  readonly followers: Pick<Followers, "notify">
  /** Where a run that parks leaves its finalizers, for its next drive. */
  readonly heldScopes: Map<number, Scope.Closeable>
  readonly workspaces: { readonly recreateRemoved: (lease: Lease) => void }
  readonly observer: Observer | undefined
  readonly isHosted: boolean
}

export class Drive {
  round: Round | undefined
  /** The count of the run's wakes up to which it has heard of every completion. */
  heardWakes: number
  #ordinal: number
  #isCancelled: boolean
  #isQuarantined = false
  #isHalted = false
  #isStopped = false
  #running: { readonly call: HandlerCall; readonly fiber: Fiber.Fiber<unknown, unknown> } | undefined
  /** Completions that came while their round was being loaded. */
  #unheard: Array<Completed> = []
  #exit: string | undefined
  readonly #code: string
  #undoneRounds: UndoneRounds | undefined
  /** The round that was claimed, until it is opened. */
  #claimed: Promise<StoredRound> | undefined

  constructor(
    readonly parts: DriveParts,
    readonly claim: Claim,
    known: RoundRows | undefined
  ) {
    const { reader, registry } = parts.env
    this.#claimed = known ? reader.roundOf(known) : reader.round(claim.runNo, claim.round)
    this.heardWakes = claim.wakes
    this.#ordinal = claim.round
    this.#isCancelled = claim.cancelRequestedAt !== null
    this.#code = registry.code
  }

  start(onDone: () => void): void {
    const drive = Effect.catchCause(this.#drive(), (cause) => Effect.ignoreCause(this.#giveUp(cause)))
    // Not at once: the writer is in the middle of acknowledging a commit.
    queueMicrotask(() =>
      Effect.runForkWith(this.parts.env.services)(drive).addObserver(() => {
        this.round?.end()
        // The drive itself outlives young collections, in the tables that the scheduler's maps have outgrown.
        this.round = this.#running = this.#undoneRounds = undefined
        this.parts.followers.notify(this.claim.id, this.#exit)
        onDone()
      })
    )
  }

  /** What the run was started with, if that is in memory or on its way. */
  async payload(): Promise<string | undefined> {
    if (this.#ordinal > 0) return undefined
    if (!this.#claimed) return this.round?.history.payload
    return (await this.#claimed.catch(() => undefined))?.rows[0]?.input ?? undefined
  }

  hear(completed: Completed): void {
    if (completed.round === this.round?.address.ordinal) this.round.waits.hear(completed)
    else this.#unheard.push(completed)
  }

  /** No new step starts. Those in flight finish and are recorded. */
  halt(): void {
    this.#isHalted = true
    this.round?.halt()
  }

  quarantined(): void {
    this.#isQuarantined = true
    this.halt()
  }

  cancel(): void {
    this.#isCancelled = true
    if (this.#running) this.#running.call.instance.interrupted = true
    this.stop()
  }

  /** Interrupts the steps in flight. Irreversible ones have their grace period, unless they are abandoned. */
  stop(): void {
    this.#isStopped = true
    this.halt()
    queueMicrotask(() => this.#running?.fiber.interruptUnsafe())
  }

  abandon(): void {
    this.stop()
    this.round?.abandoned.openUnsafe()
  }

  #drive() {
    const { parts, claim } = this
    return Effect.gen({ self: this }, function* () {
      let stored: StoredRound | undefined = yield* Effect.promise(() => this.#claimed!)
      for (this.#claimed = undefined; ; this.#ordinal++) {
        const round = this.#open(
          stored ?? (yield* Effect.promise(() => parts.env.reader.round(claim.runNo, this.#ordinal)))
        )
        // A run that is undoing takes a cancel only if its record cannot be trusted.
        if (this.#isCancelled && round.history.opening.undoing) return yield* this.#cancelUnread()
        const advanced = this.#isCancelled ? undefined : yield* this.#advance(round)
        const next: Next = !advanced || this.#isCancelled ? { _tag: "End", ending: cancelled } : advanced
        const handoff =
          next._tag === "End" && (this.#isCancelled || !this.#isQuarantined) && (yield* this.#end(round, next.ending))
        if (this.#exit !== undefined) return
        if (!handoff) return yield* this.#letGo(round, next)
        round.end()
        const { flow } = JSON.parse(handoff.opening.data) as EntryData["round"]
        if (!parts.cluster.mayDrive({ flow })) return yield* this.#release(undefined, { code: this.#code })
        stored = handoff.carriesSignals ? undefined : freshRound(handoff.opening)
      }
    })
  }

  #open(stored: StoredRound): Round {
    const { env, writer, observer, heldScopes } = this.parts
    const { claim } = this
    const ordinal = this.#ordinal
    const scope = heldScopes.get(claim.runNo) ?? Scope.makeUnsafe()
    heldScopes.delete(claim.runNo)
    const hasNewCode = claim.code !== this.#code && ordinal === claim.round
    const mode = { kind: "drive", writer, observer, scope, files: claim.files, hasNewCode } as const
    const round = new Round(env, { lease: claim, runId: claim.id, ordinal }, stored, mode)
    this.round = round
    if (this.#isHalted) round.halt()
    for (const completed of this.#unheard.splice(0)) if (completed.round === ordinal) round.waits.hear(completed)
    noteLostCleanups(round, false)
    return round
  }

  #advance(round: Round) {
    const { env, cluster, isHosted } = this.parts
    const { claim } = this
    const options: AdvanceOptions = {
      startedAt: claim.startedAt,
      isHosted,
      isRedrive: claim.code !== this.#code || round.history.plan !== undefined,
      onCall: (call, fiber) => {
        this.#running = { call, fiber }
        if (this.#isStopped) this.stop()
      }
    }
    const advanced = round.history.opening.undoing
      ? advanceUndo(round, (this.#undoneRounds ??= new UndoneRounds(env, claim.runNo)), options)
      : advanceRound(round, options)
    return Effect.flatMap(advanced, (next) => passOn(cluster, round, next, claim))
  }

  /** Gives the next round's opening after a handoff. Sets the run's exit if it has ended. */
  #end(round: Round, proposed: Ending) {
    const { parts, claim } = this
    return Effect.gen({ self: this }, function* () {
      const { hasFinalizers } = round
      const ending = hasFinalizers ? yield* unwind(round, proposed) : proposed
      const { status } = ending
      markUnknown(round, unfinishedIrreversible(round, status))
      noteLostCleanups(round, true)
      if (status === "handoff") freeUnusedSignals(round)
      const isUnsuccessful = status === "failed" || status === "cancelled"
      const missed = isUnsuccessful ? (ending.missedRollbacks ?? missedRollbacks(round)) : []
      const owed = missed.length > 0 ? { missedRollbacks: missed } : undefined
      const isFinal = hasFinalizers || this.#isCancelled
      const undoing = isUnsuccessful && openUndoing(round, { ...ending, status, ...owed })
      if (undoing) {
        // This drive may have been told to stop for good, so the undos are left to the next.
        freeUnusedSignals(round)
        const handoff = { status: "handoff", fault: undefined, isFinal, undoEndsAs: status, entry: undoing } as const
        const change = { _tag: "EndRound", lease: claim, round: this.#ordinal, ...handoff } as const
        yield* Effect.promise(() => parts.writer.submit(change, { bytes: undoing.exit?.length }))
        return
      }
      const entry =
        status === "handoff"
          ? ending.opening
          : this.#endEntry(
              round.journal.takeSeq(),
              { exitMasks: ending.written.masks, ...owed },
              round.passwords.listInExit(ending.written.text)
            )
      const fault = status === "handoff" ? undefined : ending.fault
      const change = { _tag: "EndRound", lease: claim, round: this.#ordinal, status, fault, isFinal, entry } as const
      const ended = yield* Effect.promise(() =>
        parts.writer.submit({ ...change, owedRollbacks: missed.length }, { bytes: (entry.exit ?? entry.input)?.length })
      )
      if (ended && status !== "handoff") this.#exit = entry.exit
      return ended && status === "handoff" ? { ...ended, opening: entry } : undefined
    })
  }

  #endEntry(seq: number, data: EntryData["end"], exit: string): NewEntry {
    return { round: this.#ordinal, seq, kind: "end", at: this.parts.env.now(), data: JSON.stringify(data), exit }
  }

  #letGo(round: Round, next: Next) {
    const { parts, claim } = this
    // A run that is undoing may be held for a step of an earlier round, which is marked already.
    const stepOf = ({ key }: { readonly key: string }) => round.holderOf(key)?.history.steps.get(key) ?? []
    if (round.hasFinalizers) parts.heldScopes.set(claim.runNo, round.scope)
    for (const reason of next._tag === "Quarantine" ? next.reasons : []) {
      const unknown = reason.cause === "outcome_unknown" ? reason.steps!.flatMap(stepOf) : []
      markUnknown(round, unknown)
      this.#quarantine(reason)
    }
    if (next._tag === "Park") markUnknown(round, unfinishedIrreversible(round))
    // Code that arrived during the drive may be what the run was found to lack.
    const parks = next._tag === "Park" && !this.#isHalted && (next.fits || this.#code === parts.env.registry.code)
    // A run with a stale answer is yet to be held, so an adoption for all alike runs must still find it.
    const isUnchecked = parks && round.hasNewCode && (hasUncheckedSteps(round) || staleAnswers(round).length > 0)
    const fits = parks && next.fits && !isUnchecked
    // A claim marks the run as touched by this code, which it has not been if the handler was never called.
    const code = fits ? this.#code : this.#running ? undefined : claim.code
    const declinedBy = next._tag === "Decline" ? next.declinedBy : undefined
    return this.#release(parks ? round : undefined, { code, declinedBy })
  }

  /** It is committed with the release that follows. */
  #quarantine({ cause, ...detail }: QuarantineReason): void {
    const { parts, claim } = this
    const { registry } = parts.env
    // Code that arrived during the drive has not been tried, and may fit.
    const unfit = cause === "plan_changed" && this.#code === registry.code && { unfitCode: [registry.fingerprintOf()] }
    const run = quarantineOwn(claim, cause, { ...detail, ...unfit }, parts.env.now())
    parts.writer.submitLater({ _tag: "Command", lease: claim, run })
  }

  /** Without a `parked` round the run is left pending, unless it is in quarantine. */
  #release(parked: Round | undefined, notes: Pick<Release, "code" | "declinedBy">) {
    const { parts, claim } = this
    parts.workspaces.recreateRemoved(claim)
    const wait = parked?.waits.mostPressing()
    const shown = { waitReason: wait?.reason ?? undefined, wakeAt: wait?.wakeAt ?? undefined }
    const status = parked ? "suspended" : "pending"
    const released = parts.writer.submit({
      _tag: "Release",
      lease: claim,
      status,
      wakes: claim.wakes,
      ...shown,
      ...notes,
      heldBy: parts.heldScopes.has(claim.runNo) ? parts.env.workerId : undefined,
      at: parts.env.now()
    })
    return Effect.promise(() => released)
  }

  /** Ends a cancelled run without going by its record. What it may have owed is left to a person. */
  #cancelUnread() {
    const { parts, claim } = this
    return Effect.gen({ self: this }, function* () {
      const round = this.#ordinal
      const seq =
        this.round?.journal.nextSeq ?? (yield* Effect.promise(() => parts.env.reader.nextSeq(claim.runNo, round)))
      // No rollback or undo runs from here, and a record that cannot be read does not say whose they were.
      const { reader } = parts.env
      const where = { runNo: claim.runNo, round, kind: "cleanup" }
      const mayOwe = async () => (await reader.client.entry.count({ where })) > 0 || reader.hasPlannedUndo(claim.runNo)
      const owedRollbacks = Number(yield* Effect.promise(mayOwe))
      const entry = this.#endEntry(seq, owedRollbacks > 0 ? { missedRollbacks: [] } : {}, interrupted.text)
      const ending = { status: "cancelled", fault: undefined, isFinal: true } as const
      const change = { _tag: "EndRound", lease: claim, round, ...ending, owedRollbacks, entry } as const
      return yield* Effect.asVoid(Effect.promise(() => parts.writer.submit(change)))
    })
  }

  /** The record is damaged or the engine has failed. The run is set aside, where it harms no other and can be cancelled. */
  #giveUp(cause: Cause.Cause<unknown>) {
    const { claim } = this
    return Effect.gen({ self: this }, function* () {
      const error = Cause.squash(cause)
      if (error instanceof StoreUnavailable) return
      yield* Effect.logError(`The run ${JSON.stringify(claim.id)} could not be driven`, cause)
      if (this.#isCancelled) return yield* this.#cancelUnread()
      this.#quarantine(
        isDamagedRecord(error)
          ? { cause: "evidence_corrupt", message: `The run's record could not be read: ${error.message}` }
          : { cause: "crash_loop", message: `The engine failed while driving this run: ${describe(error)}` }
      )
      yield* this.#release(undefined, { code: undefined })
    })
  }
}
