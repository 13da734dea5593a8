import type { NonEmptyReadonlyArray } from "effect/Array"
import type * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import * as DurableDeferred from "../DurableDeferred.ts"
import type { AnyWithProps } from "./model.ts"

type Member = AnyWithProps & Effect.Effect<unknown, unknown, unknown>

/** Gives the first success among the actions, and fails only if all do. A replay reads the winner recorded as `name`. */
export const raceAll = <const Actions extends NonEmptyReadonlyArray<Member>>(name: string, actions: Actions) =>
  DurableDeferred.raceAll({
    name: `Action/${name}`,
    success: Schema.Union(actions.map((action) => action.successSchema)),
    error: Schema.Union(actions.map((action) => action.errorSchema)),
    effects: actions
  }) as Effect.Effect<Effect.Success<Actions[number]>, Effect.Error<Actions[number]>, Effect.Services<Actions[number]>>
