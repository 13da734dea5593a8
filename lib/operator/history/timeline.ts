/** A run's attempts and waits as spans of time. */
import * as Effect from "effect/Effect"
import type { Principal } from "../../auth/Principal.ts"
import { hasEnded } from "../../store/entries.ts"
import type { Attempt } from "../../store/history.ts"
import { type EventWait, findWaitsById } from "../../store/queries/events.ts"
import { findSpans, type SpanMark, type SpanRow } from "../../store/queries/spans.ts"
import type { RunRow } from "../../store/queries/runs.ts"
import { authorise } from "../access/permissions.ts"
import { waitFacts } from "./events.ts"
import { attemptState } from "../graph/nodeStates.ts"
import { marksCursor, pageLimit, type PageRequest, readMarks } from "../paging.ts"
import { nodeNamer, type NodeNamer } from "../graph/plans.ts"
import { present } from "../present.ts"
import { inPlanRounds } from "../run/undos.ts"
import { requireRun } from "../search/runList.ts"
import { readAttempt } from "../values/stored.ts"

const attemptSpan = (run: RunRow, { round, tie, seq, kind, at, ...row }: SpanRow, nodeOf: NodeNamer) => {
  const data = readAttempt(row.data)
  if (data === undefined) return undefined
  // An attempt that is still begun when its run has parked was left behind, as the loser of a race is.
  const over = round < run.round || hasEnded(run.status) || (kind === "started" && run.status === "suspended")
  return present({
    id: `attempt-${round}-${tie}`,
    kind: "attempt",
    state: attemptState({ state: kind, data } as Attempt, over, new Set()),
    round,
    node: nodeOf(round, seq!, data),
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

export const getTimeline = Effect.fnUntraced(function* (
  principal: Principal,
  id: string,
  request: PageRequest & { readonly round?: number | undefined }
) {
  yield* authorise(principal, "read runs")
  const run = yield* requireRun(id)
  const limit = pageLimit(request)
  const after = (yield* readMarks(request.cursor, 3)) as SpanMark | undefined
  const { total, rows } = yield* findSpans(run, request.round, after, limit + 1)
  const page = rows.slice(0, limit)
  const waits = yield* findWaitsById(
    run.no,
    page.filter(({ seq }) => seq === null).map(({ tie }) => -tie)
  )
  const waitSpans = new Map(waits.map((wait) => [-wait.id, waitSpan(wait)]))
  const nodeOf = yield* nodeNamer(
    run.no,
    page.map(({ round }) => round)
  )
  const last = rows[limit] && page.at(-1)
  return {
    items: yield* inPlanRounds(
      run,
      page
        .map((row) => (row.seq === null ? waitSpans.get(row.tie) : attemptSpan(run, row, nodeOf)))
        .filter((span) => span !== undefined)
    ),
    nextCursor: marksCursor(last && [last.startedAt, last.round, last.tie]),
    total
  }
})
