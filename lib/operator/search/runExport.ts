/** Every run that matches a filter, with its masked values, read as fast as the reader takes them. */
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Stream from "effect/Stream"
import type { Principal } from "../../auth/Principal.ts"
import type { Filter } from "../../store/listing/criteria.ts"
import { findMatches, type Match, type Order } from "../../store/listing/matches.ts"
import { yieldToEventLoop } from "../../store/queries/query.ts"
import { authorise } from "../access/permissions.ts"
import { resolveFilter, type RunFilter } from "./filters.ts"
import { valuesOf } from "../run/run.ts"
import { showMatches } from "./runList.ts"
import { whileAllowed } from "../access/whileAllowed.ts"

/** All matches, in pages of `size`. */
export const matchPages = (filter: Filter, order: Order, size: number) =>
  Stream.paginate(undefined, (after: Match | undefined) =>
    Effect.map(
      Effect.andThen(Effect.promise(yieldToEventLoop), findMatches(filter, order, size, after)),
      ({ matches }) => [[matches], Option.fromUndefinedOr(matches[size - 1])] as const
    )
  )

export const exportRuns = Effect.fnUntraced(function* (
  principal: Principal,
  request: RunFilter & { readonly sort?: Order | undefined }
) {
  yield* authorise(principal, "read runs")
  const filter = yield* resolveFilter(request)
  const runs = matchPages(filter, request.sort ?? "newest", 200).pipe(
    Stream.mapEffect((page) => showMatches(page, filter)),
    Stream.flattenIterable,
    // One at a time, since any of them may hold megabytes.
    Stream.rechunk(1),
    Stream.mapEffect(({ run, summary }) =>
      Effect.map(Effect.andThen(Effect.promise(yieldToEventLoop), valuesOf(run)), (values) => ({
        ...summary,
        ...values
      }))
    )
  )
  return yield* whileAllowed(principal, "read runs", runs)
})

export type ExportedRun = Stream.Success<Effect.Success<ReturnType<typeof exportRuns>>>
