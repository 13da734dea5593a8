/** The items of a loop, a page at a time. */
import * as Effect from "effect/Effect"
import type { Principal } from "../../auth/Principal.ts"
import { Refusal } from "../../engine/values/refusals.ts"
import { itemId } from "../../plan/itemIds.ts"
import { lastAttempt } from "../../store/history.ts"
import { findItemFailures, findItemWaits } from "../../store/queries/loops.ts"
import { type OpenedRound, openRound, withStates } from "../graph/graph.ts"
import { valueReader } from "../graph/round.ts"
import { groupBy } from "../groupBy.ts"
import { marksCursor, pageLimit, type PageRequest, readMarks } from "../paging.ts"
import { present } from "../present.ts"
import { showWait } from "../run/waits.ts"
import { errorLine } from "../values/errors.ts"
import { readItemFailure } from "../values/stored.ts"
import { maxBriefLength } from "../values/values.ts"
import { countItems } from "./drawing.ts"
import { standingOf } from "./itemStates.ts"
import { type Loop, openIndexes } from "./Loops.ts"

/** A collected failure has its message on record. Any other has that of the step which failed, if one did. */
const messageOf = Effect.fnUntraced(function* (round: OpenedRound, loop: Loop, index: number, at: string | undefined) {
  const after = round.loops.firstSeqs.get(itemId(loop.id, index))!
  const [collected] = loop.progress.collected === 0 ? [] : yield* findItemFailures(round, loop.no, after, 1, index)
  if (collected) return readItemFailure(collected.data)?.message
  const step = round.steps.get(at ?? "")?.findLast((each) => lastAttempt(each).data.parent === undefined)
  const last = step && lastAttempt(step)
  return last?.state === "outcome" ? errorLine(yield* valueReader(round, maxBriefLength).outcome(last)) : undefined
})

/** The items must have been read. */
export const showItems = Effect.fnUntraced(function* (round: OpenedRound, loop: Loop, indexes: ReadonlyArray<number>) {
  const { waits, related } = yield* findItemWaits(round, loop.no, loop.isOver ? [] : indexes)
  const waitsOf = groupBy(waits, ({ itemNo }) => itemNo)
  return yield* Effect.forEach(indexes, (index) => {
    const { state, at, action } = standingOf(round, { loop, index })
    const item = { index, node: itemId(loop.id, index), state, at, action }
    const own = waitsOf.get(index)?.map((wait) => showWait(wait, related)) ?? []
    const message = state === "failed" ? messageOf(round, loop, index, at) : Effect.undefined
    return Effect.map(message, (found) => present({ ...item, message: found, waits: own }))
  })
})

export interface ItemsRequest extends PageRequest {
  readonly node: string
  readonly round?: number | undefined
  readonly state?: "failed" | "open" | undefined
}

/** Up to `limit` indexes, each with the mark from which a page would begin with it. */
const listIndexes = Effect.fnUntraced(function* (
  round: OpenedRound,
  loop: Loop,
  state: ItemsRequest["state"],
  from: number,
  limit: number
) {
  const byIndex = (indexes: ReadonlyArray<number>) => indexes.map((index) => ({ index, mark: index }))
  if (state === "open") return byIndex(loop.isOver ? [] : openIndexes(loop, from, limit))
  if (state === undefined) {
    return byIndex(Array.from({ length: Math.max(0, Math.min(limit, loop.total - from)) }, (_, at) => from + at))
  }
  const { failing = [] } = loop.progress
  if (failing.length > 0) return failing.map((index, mark) => ({ index, mark })).slice(from, from + limit)
  const rows = yield* findItemFailures(round, loop.no, from - 1, limit)
  return rows.flatMap(({ seq, data }) => {
    const failure = round.history.checked(readItemFailure(data))
    return failure ? [{ index: failure.index, mark: seq }] : []
  })
})

export const listItems = Effect.fnUntraced(function* (principal: Principal, runId: string, request: ItemsRequest) {
  const { node, state } = request
  const opened = yield* openRound(principal, runId, request.round, () => false, { node })
  if (opened.plan.nodes[opened.plan.ids.indexOf(node)]?.kind !== "ForEach") {
    const message = `Round ${opened.round} of the run has no loop at ${JSON.stringify(node)}.`
    return yield* new Refusal({ kind: "not_found", code: "node_not_found", message })
  }
  const [from = 0] = (yield* readMarks(request.cursor, 1)) ?? []
  const loop = opened.loops.known.get(node)
  if (loop === undefined) return { items: [], nextCursor: null }

  const limit = pageLimit(request)
  const listed = yield* listIndexes(opened, loop, state, Math.max(0, Math.trunc(from)), limit + 1)
  // After a crash, a failure may be on record twice.
  const indexes = [...new Set(listed.slice(0, limit).map(({ index }) => index))]
  yield* opened.loops.readItems(loop, indexes)
  const round = { ...opened, ...withStates(opened) }
  return {
    counts: yield* countItems(round, loop),
    items: yield* showItems(round, loop, indexes),
    nextCursor: marksCursor(listed[limit] && [listed[limit].mark])
  }
})
