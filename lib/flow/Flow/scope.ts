/** Resources and rollbacks that last as long as a round. They live in memory, and die with the process. */
import type * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Equal from "effect/Equal"
import * as Exit from "effect/Exit"
import { dual } from "effect/Function"
import * as Scope from "effect/Scope"
import { sha256 } from "../../plan/digest.ts"
import { allocate } from "../Action/allocate.ts"
import { attemptPath } from "../Action/context.ts"
import { DispatchReport } from "../Action/StepIdentity.ts"
import { FlowInstance } from "../FlowRuntime/instance.ts"
import { FlowRuntime } from "../FlowRuntime/port.ts"

/** The round's scope. It stays open while the round is parked. */
export const scope: Effect.Effect<Scope.Scope, never, FlowInstance> = Effect.map(
  FlowInstance,
  (instance) => instance.scope
)

/** Runs an effect in the round's scope, so that what it acquires lasts until the round ends. */
export const provideScope = <A, E, R>(
  effect: Effect.Effect<A, E, R>
): Effect.Effect<A, E, Exclude<R, Scope.Scope> | FlowInstance> =>
  Effect.flatMap(scope, (roundScope) => Scope.provide(effect, roundScope))

// Code that suspends is entered again at each wake, and must not register the same cleanup once more.
const registered = new WeakMap<Scope.Scope, Map<string, Array<unknown>>>()

// Apart, and without the node's report, so that a parked run keeps nothing of its walk.
const withServices =
  <R>(services: Context.Context<never>, finalizer: Finalizer<R>) =>
  (exit: Exit.Exit<unknown, unknown>) =>
    Effect.provideContext(finalizer(exit), services as Context.Context<R>)

type Finalizer<R> = (exit: Exit.Exit<unknown, unknown>) => Effect.Effect<void, never, R>

/** Calls `register` unless this place in the flow has registered something for an equal subject. */
const once = <R>(
  subject: unknown,
  register: (slot: string) => Effect.Effect<void, never, R>
): Effect.Effect<void, never, FlowInstance | R> =>
  Effect.contextWith((context: Context.Context<FlowInstance | R>) => {
    const instance = Context.get(context, FlowInstance)
    const { key } = allocate(context, instance, { kind: "internal", name: "Flow/finalizer" }, "unsealed")
    const slot = `${key}/${attemptPath(context)}`
    const slots = registered.get(instance.scope) ?? new Map<string, Array<unknown>>()
    const subjects = slots.get(slot) ?? []
    if (subjects.some((known) => Equal.equals(known, subject))) return Effect.void
    registered.set(instance.scope, slots.set(slot, [...subjects, subject]))
    return register(slot)
  })

const addToScope = <R>(finalizer: Finalizer<R>): Effect.Effect<void, never, FlowInstance | R> =>
  Effect.contextWith((context: Context.Context<FlowInstance | R>) =>
    Scope.addFinalizerExit(
      Context.get(context, FlowInstance).scope,
      withServices(Context.omit(DispatchReport)(context), finalizer)
    )
  )

/** A step that runs again after a crash and gets another value has a second thing to undo, so the value is in the id. */
const rollbackId = (slot: string, value: unknown): string => {
  try {
    return sha256(JSON.stringify([slot, value]))
  } catch {
    return sha256(slot)
  }
}

const noteRollback = (id: string, event: "registered" | "ran") =>
  Effect.contextWith(
    (context: Context.Context<FlowInstance>) =>
      Context.getOrUndefined(context, FlowRuntime)?.noteRollback?.(id, event) ?? Effect.void
  )

const addRollback = <R>(id: string, rollback: (cause: Cause.Cause<unknown>) => Effect.Effect<void, never, R>) =>
  Effect.andThen(
    noteRollback(id, "registered"),
    addToScope((exit) =>
      Exit.isFailure(exit)
        ? Effect.andThen(
            Effect.suspend(() => rollback(exit.cause)),
            noteRollback(id, "ran")
          )
        : Effect.void
    )
  )

/** Runs `finalizer` when the round ends, with the services that are there now. */
export const addFinalizer = <R>(
  finalizer: (exit: Exit.Exit<unknown, unknown>) => Effect.Effect<void, never, R>
): Effect.Effect<void, never, FlowInstance | R> => once(undefined, () => addToScope(finalizer))

/** The two ways to call `withRollback`. */
export interface WithRollback<Failure = unknown> {
  <A, R2>(
    rollback: (value: A, cause: Cause.Cause<Failure>) => Effect.Effect<void, never, R2>
  ): <E, R>(effect: Effect.Effect<A, E, R>) => Effect.Effect<A, E, R | R2 | FlowInstance | Scope.Scope>
  <A, E, R, R2>(
    effect: Effect.Effect<A, E, R>,
    rollback: (value: A, cause: Cause.Cause<Failure>) => Effect.Effect<void, never, R2>
  ): Effect.Effect<A, E, R | R2 | FlowInstance | Scope.Scope>
}

/** Runs an effect and, if it succeeds, undoes it should the round later fail or be cancelled. */
export const withRollback: WithRollback = dual(
  2,
  <A, E, R, R2>(
    effect: Effect.Effect<A, E, R>,
    rollback: (value: A, cause: Cause.Cause<unknown>) => Effect.Effect<void, never, R2>
  ) =>
    Effect.uninterruptibleMask((restore) =>
      Effect.tap(restore(effect), (value) =>
        once(value, (slot) => addRollback(rollbackId(slot, value), (cause) => rollback(value, cause)))
      )
    )
)
