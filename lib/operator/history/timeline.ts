/** A run's attempts and waits as spans of time. */
import * as Effect from "effect/Effect"
import type { Principal } from "../../auth/Principal.ts"
import { Refusal } from "../../engine/values/refusals.ts"
import { hasEnded } from "../../store/entries.ts"
import type { Attempt } from "../../store/history.ts"
import { type EventWait, findWaitsById } from "../../store/queries/events.ts"
import { hasLongLoops } from "../../store/queries/loops.ts"
import { oneRound } from "../../store/queries/roundParts.ts"
import { findSpans, type SpanMark, type SpanRow } from "../../store/queries/spans.ts"
import type { RunRow } from "../../store/queries/runs.ts"
import { lastPlanRound } from "../../store/queries/undos.ts"
import { authorise } from "../access/permissions.ts"
import { waitFacts } from "./events.ts"
import { attemptState } from "../graph/nodeStates.ts"
import { readRound } from "../graph/round.ts"
import { groupBy } from "../groupBy.ts"
import { type Loop, Loops, placeOf } from "../loops/Loops.ts"
import { marksCursor, pageLimit, type PageRequest, readMarks } from "../paging.ts"
import { nodeNamer, type NodeNamer } from "../graph/plans.ts"
import { present } from "../present.ts"
import { inPlanRounds } from "../run/undos.ts"
import { requireRun } from "../search/runList.ts"
import { readAttempt } from "../values/stored.ts"

const attemptSpan = (run: RunRow, row: SpanRow, nodeOf: NodeNamer) => {
  const { round, tie, kind, at } = row
  const data = readAttempt(row.data)
  if (data === undefined) return undefined
  // An attempt that is still begun when its run has parked was left behind, as the loser of a race is.
  const over = round < run.round || hasEnded(run.status) || (kind === "started" && run.status === "suspended")
  return present({
    id: `attempt-${round}-${tie}`,
    kind: "attempt",
    state: attemptState({ state: kind, data } as Attempt, over, new Set()),
    round,
    node: nodeOf.ofStep(row, data),
    subject: data.action,
    attempt: data.attempt,
    tier: data.tier,
    startedAt: row.startedAt,
    finishedAt: kind === "outcome" ? at : undefined,
    until: data.retryAt,
    actor: data.decidedBy
  })
}

const waitSpan = (wait: EventWait) =>
  present({
    ...waitFacts(wait),
    id: `wait-${wait.id}`,
    kind: "wait",
    state: wait.state === "open" ? "waiting" : wait.state === "done" ? "succeeded" : "abandoned",
    startedAt: wait.openedAt!,
    finishedAt: wait.settledAt === null ? undefined : Math.max(wait.settledAt, wait.openedAt!),
    until: wait.wakeAt,
    actor: wait.settledBy
  })

const loopSpan = ({ round }: Loops, { no, id, isOver, progressAt }: Loop, startedAt: number) => {
  const own = round.history.nodes.get(id)
  const ending = own === "built" || own === "clean" ? "succeeded" : own === "failed" ? "failed" : "abandoned"
  return present({
    id: `loop-${round.round}-${no}`,
    kind: "loop",
    state: isOver ? ending : round.parked || own === "waiting" ? "waiting" : "running",
    round: round.round,
    node: id,
    startedAt,
    finishedAt: isOver ? Math.max(startedAt, progressAt ?? 0) : undefined
  })
}

/** Every page sorts all of the spans. With more entries in loops than this, an item's are given only when asked for. */
const mostItemEntries = 3000

interface TimelineRequest extends PageRequest {
  readonly round?: number | undefined
  readonly item?: string | undefined
}

const scopeOf = Effect.fnUntraced(function* (run: RunRow, { round, item: address }: TimelineRequest) {
  if (address === undefined) {
    const rounds = { runNo: run.no, from: round ?? 0, to: round ?? run.round }
    return { rounds, scope: (yield* hasLongLoops(run.no, mostItemEntries)) ? "outside items" : "all" } as const
  }
  const ordinal = round ?? lastPlanRound(run)
  const item = (yield* new Loops(yield* readRound(run, ordinal)).readItemsAround(address)).at(-1)
  if (item) return { rounds: oneRound(run.no, ordinal), scope: placeOf(item) }
  const message = `Round ${ordinal} of the run has no item ${JSON.stringify(address)}.`
  return yield* new Refusal({ kind: "not_found", code: "node_not_found", message })
})

const loopSpans = Effect.fnUntraced(function* (run: RunRow, page: ReadonlyArray<SpanRow>) {
  const spans = new Map<SpanRow, ReturnType<typeof loopSpan>>()
  const beginnings = page.filter(({ kind }) => kind === "loop")
  for (const [round, rows] of groupBy(beginnings, (row) => row.round)) {
    const loops = new Loops(yield* readRound(run, round))
    for (const row of rows) {
      const loop = yield* loops.loopNumbered(row.tie)
      if (loop) spans.set(row, loopSpan(loops, loop, row.startedAt))
    }
  }
  return spans
})

export const getTimeline = Effect.fnUntraced(function* (principal: Principal, id: string, request: TimelineRequest) {
  yield* authorise(principal, "read runs")
  const run = yield* requireRun(id)
  const limit = pageLimit(request)
  const after = (yield* readMarks(request.cursor, 3)) as SpanMark | undefined
  const { rounds, scope } = yield* scopeOf(run, request)
  const { total, rows } = yield* findSpans(rounds, scope, after, limit + 1)
  const page = rows.slice(0, limit)
  const waits = yield* findWaitsById(
    run.no,
    page.filter(({ seq }) => seq === null).map(({ tie }) => -tie)
  )
  const waitSpans = new Map(waits.map((wait) => [-wait.id, waitSpan(wait)]))
  const nodeOf = yield* nodeNamer(run.no, page)
  const loops = yield* loopSpans(run, page)
  const last = rows[limit] && page.at(-1)
  return {
    items: yield* inPlanRounds(
      run,
      page
        .map((row) => (row.seq === null ? waitSpans.get(row.tie) : (loops.get(row) ?? attemptSpan(run, row, nodeOf))))
        .filter((span) => span !== undefined)
    ),
    nextCursor: marksCursor(last && [last.startedAt, last.round, last.tie]),
    total,
    ...(scope === "outside items" && { itemsLeftOut: true })
  }
})
