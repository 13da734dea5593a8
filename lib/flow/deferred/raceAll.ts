/** A race whose winner is recorded, and in which a member that suspends is undecided. */
import type { NonEmptyReadonlyArray } from "effect/Array"
import * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import type * as Schema from "effect/Schema"
import { DispatchSite } from "../Action/StepIdentity.ts"
import type { CodecServices } from "../codec.ts"
import { isolate, isSuspension, suspend, wrapActionResult } from "../Flow/suspension.ts"
import { FlowInstance } from "../FlowRuntime/instance.ts"
import { FlowRuntime } from "../FlowRuntime/port.ts"
import { compareMoments } from "../interpreter/verdict.ts"
import { adoptWaits, type Instance, makeStrand } from "../strand.ts"
import { type AnyWithProps, make } from "./model.ts"
import { peek, settle } from "./wait.ts"

type Member<R> = Effect.Effect<unknown, unknown, R>

interface Finisher {
  readonly exit: Exit.Exit<unknown, unknown>
  readonly awaited: ReadonlySet<string>
}

/** After downtime several members finish at once. The one whose waits were over first has won. */
const earliest = Effect.fnUntraced(function* (finishers: ReadonlyArray<Finisher>) {
  const { completedAt } = yield* FlowRuntime
  const ranked = yield* Effect.forEach(finishers, ({ exit, awaited }) =>
    Effect.map(completedAt ? Effect.forEach(awaited, completedAt) : Effect.succeed([]), (moments) => ({
      exit,
      moment: moments.filter(Predicate.isNotUndefined).toSorted(compareMoments).at(-1) ?? ([Infinity, 0] as const)
    }))
  )
  return ranked.toSorted((a, b) => compareMoments(a.moment, b.moment))[0]?.exit
})

/** Runs the members until the race is decided and recorded, or all that are left have suspended. */
const contest = Effect.fnUntraced(function* <R>(verdict: AnyWithProps, effects: ReadonlyArray<Member<R>>) {
  const parent = yield* FlowInstance
  const { awaitAny } = yield* FlowRuntime
  const site = Context.getOrUndefined(yield* Effect.context(), DispatchSite) ?? ""
  const decided = yield* Deferred.make<Exit.Exit<unknown, unknown> | undefined>()
  const parked = new Set<Instance>()
  const failures: Array<Cause.Reason<unknown>> = []
  const finishers: Array<Finisher> = []
  let running = effects.length

  const member = Effect.fnUntraced(function* (effect: Member<R>, position: number) {
    const enter = makeStrand(parent)
    // A decided race does not replay its members, so they must not share ordinals with what comes after it.
    const sited = Effect.provideService(effect, DispatchSite, `${site}/${verdict.name}/${position}`)
    while (true) {
      const strand = enter()
      const awaited = (strand.awaited = new Set<string>())
      const exit = yield* isolate(Effect.provideService(sited, FlowInstance, strand))
      if (Exit.isSuccess(exit)) {
        finishers.push({ exit, awaited })
        return yield* Deferred.succeed(decided, exit)
      }
      if (isSuspension(strand, exit)) parked.add(strand)
      else failures.push(...exit.cause.reasons)
      if (--running === 0) {
        return yield* Deferred.succeed(
          decided,
          parked.size > 0 ? undefined : Exit.failCause(Cause.fromReasons(failures))
        )
      }
      if (!parked.has(strand) || !strand.awaiting || !awaitAny) return false
      yield* awaitAny(strand.awaiting)
      parked.delete(strand)
      running++
    }
  })

  for (const [position, effect] of effects.entries()) {
    yield* Effect.forkScoped(member(effect, position), { startImmediately: true })
  }
  const first = yield* Deferred.await(decided)
  const exit = (yield* earliest([...finishers])) ?? first
  if (exit) yield* settle(verdict, exit)
  return { parked, undecided: !exit }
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

    const { parked } = yield* wrapActionResult(contest(verdict, options.effects), ({ undecided }) => undecided)
    const instance = yield* FlowInstance
    const decided = yield* peek(verdict)
    if (Option.isNone(decided)) {
      for (const strand of parked) adoptWaits(instance, strand)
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
