/** What a bulk resume would do, a page of runs at a time. */
import * as Effect from "effect/Effect"
import type { Principal } from "../../auth/Principal.ts"
import { addCalls, type Calls } from "../../engine/analysis/lookAhead/model.ts"
import { ownState } from "../../engine/analysis/preview/family.ts"
import { Previews } from "../../engine/analysis/Previews.ts"
import { Refusal } from "../../engine/values/refusals.ts"
import { findMatches, findMatchingIds } from "../../store/listing/matches.ts"
import { yieldToEventLoop } from "../../store/queries/query.ts"
import { findRunIds } from "../../store/queries/runs.ts"
import { authorise } from "../access/permissions.ts"
import { cursorAt, readPage } from "../paging.ts"
import { present } from "../present.ts"
import { resolveFilter } from "../search/filters.ts"
import { requireRun } from "../search/runList.ts"
import type { BulkRequest } from "./bulk.ts"

const pageSize = 100

type Request = Pick<BulkRequest, "ids" | "filter" | "asOf"> & { readonly cursor?: string | undefined }

const pageOf = Effect.fnUntraced(function* ({ ids, filter, asOf = Infinity, cursor }: Request) {
  if ((ids === undefined) === (filter === undefined)) {
    return yield* new Refusal({ kind: "invalid", code: "ids_or_filter", message: "Give either ids or a filter." })
  }
  const { from = 0 } = yield* readPage({ cursor })
  if (ids) {
    const [distinct, end] = [[...new Set(ids)], from + pageSize]
    return { ids: distinct.slice(from, end), next: end < distinct.length ? end : undefined }
  }
  const found = yield* resolveFilter(filter!)
  const through = Math.min(found.through, asOf)
  const after = from > 0 ? { no: from, updatedAt: 0 } : undefined
  const { matches } = yield* findMatches({ ...found, through }, "oldest", pageSize + 1, after)
  const nos = matches.slice(0, pageSize).map(({ no }) => no)
  return { ids: yield* findRunIds(nos), next: matches.length > pageSize ? nos.at(-1) : undefined }
})

const isSelected = Effect.fnUntraced(function* ({ ids, filter }: Request, id: string) {
  return ids ? ids.includes(id) : (yield* findMatchingIds(yield* resolveFilter(filter!), [id])).length > 0
})

/** A run that an ancestor holds goes on only if that ancestor is among the runs to resume. */
const previewOne = Effect.fnUntraced(function* (request: Request, id: string) {
  const previews = yield* Previews
  const alone = yield* previews.previewResume(id)
  const withHolder = alone.heldThrough !== undefined && (yield* isSelected(request, alone.heldThrough))
  return withHolder ? yield* previews.previewResume(id, { withHolder }) : alone
})

export const previewBulkResume = Effect.fnUntraced(function* (principal: Principal, request: Request) {
  yield* authorise(principal, "steer runs")
  const { ids, next } = yield* pageOf(request)
  const calls = new Map<string, Calls>()
  const unseenFlows = new Set<string>()
  const items = yield* Effect.forEach(ids, (id) =>
    Effect.promise(yieldToEventLoop).pipe(
      Effect.andThen(requireRun(id)),
      Effect.andThen(previewOne(request, id)),
      Effect.match({
        onFailure: ({ code, message }) => ({ id, outcome: "refused" as const, refusal: { code, message } }),
        onSuccess: (preview) => {
          for (const more of preview.calls) addCalls(calls, more)
          for (const flow of preview.unseenFlows) unseenFlows.add(flow)
          // The command itself changes what holds the family, so each run is tied only to its own state.
          return present({ id, outcome: preview.outcome, state: preview.state && ownState(preview.state) })
        }
      })
    )
  )
  return { items, calls: [...calls.values()], unseenFlows: [...unseenFlows], nextCursor: cursorAt(next) }
})
