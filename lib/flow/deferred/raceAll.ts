/** A race whose winner is recorded, and in which a member that suspends is undecided. */
import type { NonEmptyReadonlyArray } from "effect/Array"
import * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Latch from "effect/Latch"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import type * as Schema from "effect/Schema"
import { StepFailed } from "../../plan/StepFailed.ts"
import { DispatchSite } from "../Action/StepIdentity.ts"
import type { CodecServices } from "../codec.ts"
import { type Contender, CurrentContender } from "../contest/Contender.ts"
import { RaceMembers } from "../contest/RaceMembers.ts"
import { isolate, isSuspension, suspend, wrapActionResult } from "../Flow/suspension.ts"
import { FlowInstance } from "../FlowRuntime/instance.ts"
import { FlowRuntime } from "../FlowRuntime/port.ts"
import { compareMoments } from "../interpreter/verdict.ts"
import { adoptWaits, type Instance, makeStrand, noteAwaiting } from "../strand.ts"
import { type AnyWithProps, make } from "./model.ts"
import { peek, settle } from "./wait.ts"

type Member<R> = Effect.Effect<unknown, unknown, R>

interface Finisher {
  readonly exit: Exit.Exit<unknown, unknown>
  readonly awaited: ReadonlySet<string>
  readonly contender: Contender
}

/** After downtime several members finish at once. The one whose waits were over first has won. */
const earliest = Effect.fnUntraced(function* (finishers: ReadonlyArray<Finisher>) {
  const { completedAt } = yield* FlowRuntime
  const ranked = yield* Effect.forEach(finishers, (finisher) =>
    Effect.map(completedAt ? Effect.forEach(finisher.awaited, completedAt) : Effect.succeed([]), (moments) => ({
      finisher,
      moment: moments.filter(Predicate.isNotUndefined).toSorted(compareMoments).at(-1) ?? ([Infinity, 0] as const)
    }))
  )
  return ranked.toSorted((a, b) => compareMoments(a.moment, b.moment))[0]!.finisher
})

/** Waits until the race may be decided, and gives false if all that is left of it has suspended. */
const referee = Effect.fnUntraced(function* (members: RaceMembers, hasFinisher: () => boolean) {
  while (true) {
    members.changed.closeUnsafe()
    if (hasFinisher() && (yield* members.areAtRest())) return true
    for (const contender of members.contenders) {
      // A member may finish while the others are being looked at.
      const mayBegin = contender.isAsking && !hasFinisher() && (yield* members.areAtRest(contender)) && !hasFinisher()
      if (mayBegin) members.admit(contender)
    }
    if (Latch.isOpen(members.changed)) continue
    if (!members.isMoving) {
      const asking = members.contenders.filter(({ isAsking }) => isAsking)
      if (hasFinisher()) members.holdIfUnfinished()
      if (asking.length === 0) return false
      for (const contender of asking) contender.answer(false)
    }
    yield* members.changed.await
  }
})

/** Runs the members until the race is decided and recorded, or all that are left have suspended. */
const contest = Effect.fnUntraced(function* <R>(verdict: AnyWithProps, effects: ReadonlyArray<Member<R>>) {
  const parent = yield* FlowInstance
  const { awaitAny, irreversibleWork } = yield* FlowRuntime
  const site = Context.getOrUndefined(yield* Effect.context(), DispatchSite) ?? ""
  // A decided race does not replay its members, so they must not share ordinals with what comes after it.
  const sites = effects.map((_, position) => `${site}/${verdict.name}/${position}`)
  const members = new RaceMembers(sites, irreversibleWork && (yield* irreversibleWork), yield* CurrentContender)
  const parked = new Set<Instance>()
  const failures: Array<Cause.Reason<unknown>> = []
  const finishers: Array<Finisher> = []

  const member = Effect.fnUntraced(function* (effect: Member<R>, contender: Contender) {
    const enter = makeStrand(parent)
    const sited = effect.pipe(
      Effect.provideService(DispatchSite, contender.site),
      Effect.provideService(CurrentContender, contender)
    )
    while (true) {
      const strand = enter()
      const awaited = (strand.awaited = members.noteWaitsIn(contender))
      const exit = yield* isolate(
        Effect.withFiber((fiber) => {
          strand.fiber = fiber
          return Effect.provideService(sited, FlowInstance, strand)
        })
      )
      const isParked = isSuspension(strand, exit)
      if (Exit.isSuccess(exit)) finishers.push({ exit, awaited, contender })
      else if (isParked) parked.add(strand)
      else failures.push(...exit.cause.reasons)
      contender.hasSettled = !isParked
      contender.isFailureDropped = Exit.isFailure(exit) && Cause.squash(exit.cause) instanceof StepFailed
      contender.exited(isParked ? strand : undefined)
      members.changed.openUnsafe()
      if (!isParked || !strand.awaiting || !awaitAny) return
      yield* awaitAny(strand.awaiting)
      parked.delete(strand)
      contender.entered()
    }
  })

  for (const [position, effect] of effects.entries()) {
    yield* Effect.forkScoped(member(effect, members.contenders[position]!), { startImmediately: true })
  }
  members.started()
  if (yield* referee(members, () => finishers.length > 0)) {
    const acted = finishers.filter(({ contender }) => members.hasActed(contender))
    const winner = yield* earliest(acted.length > 0 ? acted : [...finishers])
    const losers = members.contenders.filter((one) => one !== winner.contender)
    members.work?.noteLosers(verdict.name, losers)
    yield* settle(verdict, winner.exit)
  } else if (parked.size === 0 && !members.isHeld && members.rechecks.length === 0)
    yield* settle(verdict, Exit.failCause(Cause.fromReasons(failures)))
  else return { parked, rechecks: members.rechecks, undecided: true }
  return { parked, rechecks: [], undecided: false }
}, Effect.scoped)

/** Gives the first success among the effects, and fails only if all do. A replay reads the recorded winner. */
export const raceAll = <
  const Effects extends NonEmptyReadonlyArray<Effect.Effect<Success["Type"], Error["Type"], unknown>>,
  Success extends Schema.Constraint,
  Error extends Schema.Constraint
>(options: {
  readonly name: string
  readonly success: Success
  readonly error: Error
  readonly effects: Effects
}) =>
  Effect.gen(function* () {
    const verdict = make(`raceAll/${options.name}`, options)
    const recorded = yield* peek(verdict)
    if (Option.isSome(recorded)) return yield* recorded.value

    const contested = contest(verdict, options.effects)
    const { parked, rechecks } = yield* wrapActionResult(contested, ({ undecided }) => undecided)
    const instance = yield* FlowInstance
    const decided = yield* peek(verdict)
    if (Option.isNone(decided)) {
      for (const strand of parked) adoptWaits(instance, strand)
      noteAwaiting(instance, rechecks)
      return yield* suspend(instance)
    }
    const { closeWaits } = yield* FlowRuntime
    if (closeWaits) yield* closeWaits([...parked].flatMap((strand) => [...(strand.awaiting ?? [])]))
    return yield* decided.value
  }) as Effect.Effect<
    Success["Type"],
    Error["Type"],
    Effect.Services<Effects[number]> | FlowRuntime | FlowInstance | CodecServices<Success | Error>
  >
