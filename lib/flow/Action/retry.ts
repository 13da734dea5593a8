/** Retrying a block of durable steps from inside an action or a handler. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import { dual } from "effect/Function"
import * as Schedule from "effect/Schedule"
import type * as Types from "effect/Types"
import { CurrentAttempt, CurrentOrdinal, EnclosingAttempts, type OrdinalSlot } from "./context.ts"

type Options<E> = Omit<Effect.Retry.Options<E>, "schedule">

/** `Effect.retry` without a schedule. Each attempt's steps keep their keys, and see the attempt in `CurrentAttempt`. */
export const retry: {
  <E, O extends Types.NoExcessProperties<Options<E>, O>>(
    options: O
  ): <A, R>(self: Effect.Effect<A, E, R>) => Effect.Retry.Return<R, E, A, O>
  <A, E, R, O extends Types.NoExcessProperties<Options<E>, O>>(
    self: Effect.Effect<A, E, R>,
    options: O
  ): Effect.Retry.Return<R, E, A, O>
} = dual(2, <A, E, R>(self: Effect.Effect<A, E, R>, options: Options<E>) =>
  Effect.contextWith((context: Context.Context<never>) => {
    const outer = Context.get(context, CurrentOrdinal)
    const values = outer?.values ?? new Map<string, Array<number>>()
    const atEntry = new Map(outer?.cursors)
    const enclosing = [...Context.get(context, EnclosingAttempts), Context.get(context, CurrentAttempt)]
    const handBack = ({ cursors }: OrdinalSlot) => {
      for (const [scope, position] of cursors)
        outer?.cursors.set(scope, Math.max(position, outer.cursors.get(scope) ?? 0))
    }
    // The engine looks for a bare `Effect.retry` by its metadata, and must not take the one below for such.
    const around = Context.pick(Schedule.CurrentMetadata)(context)
    const hideOwnTries = (inner: Context.Context<R>) =>
      Context.merge(Context.omit(Schedule.CurrentMetadata)(inner), around) as Context.Context<R>
    let attempt = 0
    const once = Effect.suspend(() => {
      const slot = { values, cursors: new Map(atEntry) }
      return self.pipe(
        Effect.updateContext(hideOwnTries),
        Effect.provideService(CurrentOrdinal, slot),
        Effect.provideService(CurrentAttempt, ++attempt),
        Effect.provideService(EnclosingAttempts, enclosing),
        Effect.ensuring(Effect.sync(() => handBack(slot)))
      )
    })
    return Effect.retry(once, options)
  })
)
