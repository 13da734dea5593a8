/**
 * A run's events, merged by time from its journal, its waits, its quarantine and the audit log.
 * A cursor holds a place in each of those, so no event is missed or repeated even where their times disagree.
 */
import * as Effect from "effect/Effect"
import type { Principal } from "../../auth/Principal.ts"
import { quarantineCauses } from "../../store/entries.ts"
import { findAudits, findEventEntries, findEventWaits, type Mark, type Reach } from "../../store/queries/events.ts"
import { findQuarantine, type RunRow } from "../../store/queries/runs.ts"
import { authorise } from "../access/permissions.ts"
import { commandEvent, entryEvent, quarantineEvent, waitEndedEvent, waitOpenedEvent } from "./events.ts"
import { marksCursor, pageLimit, type PageRequest, readMarks } from "../paging.ts"
import { nodeNamer } from "../graph/plans.ts"
import { inPlanRounds } from "../run/undos.ts"
import { requireRun } from "../search/runList.ts"

const marked = <Event>(event: Event, ...mark: Mark) => ({ event, mark })

const journal = Effect.fnUntraced(function* (run: RunRow, reach: Reach) {
  const rows = yield* findEventEntries(run.no, reach)
  const nodeOf = yield* nodeNamer(run.no, rows)
  return rows.map((row) => marked(entryEvent(run, row, nodeOf), row.round, row.seq))
})

const quarantine = Effect.fnUntraced(function* (run: RunRow, { after, descending }: Reach) {
  const compare = (a: Mark, b: Mark) => (a[0] - b[0] || a[1] - b[1]) * (descending ? -1 : 1)
  return (yield* findQuarantine(run.no))
    .filter(({ cause }) => cause !== "operator")
    .map((row) =>
      marked(
        quarantineEvent(row),
        row.at,
        quarantineCauses.findIndex((cause) => cause === row.cause)
      )
    )
    .filter(({ mark }) => !after || compare(mark, after) > 0)
    .toSorted((a, b) => compare(a.mark, b.mark))
})

/** The order of events within one millisecond, where a cause comes before its effect. Steps go at `usual`. */
const ranks: Readonly<Record<string, number>> = {
  run_started: 0,
  command: 1,
  wait_ended: 2,
  wait_opened: 4,
  wait_withdrawn: 5,
  quarantined: 6,
  run_completed: 7,
  run_failed: 7,
  run_cancelled: 7
}
const usual = 3

const streamCount = 5
const unread = -1

export const getHistory = Effect.fnUntraced(function* (
  principal: Principal,
  id: string,
  request: PageRequest & { readonly order?: "oldest" | "newest" | undefined }
) {
  yield* authorise(principal, "read runs")
  const run = yield* requireRun(id)
  const limit = pageLimit(request)
  const descending = request.order === "newest"
  const marks =
    (yield* readMarks(request.cursor, 2 * streamCount)) ?? Array.from({ length: 2 * streamCount }, () => unread)
  const reach = (stream: number): Reach => {
    const after = [marks[2 * stream]!, marks[2 * stream + 1]!] as const
    return { after: after[1] === unread ? undefined : after, descending, limit: limit + 1 }
  }

  const streams = [
    yield* journal(run, reach(0)),
    (yield* findEventWaits(run, "openedAt", reach(1))).map((row) =>
      marked(waitOpenedEvent(row), row.openedAt!, row.id)
    ),
    (yield* findEventWaits(run, "settledAt", reach(2))).map((row) =>
      marked(waitEndedEvent(row), row.settledAt!, row.id)
    ),
    (yield* findAudits(run, reach(3))).map((row) => marked(commandEvent(row), 0, row.id)),
    yield* quarantine(run, reach(4))
  ]
  const heads = () =>
    streams
      .flatMap(([head], stream) => (head ? [{ ...head, stream, rank: ranks[head.event.kind] ?? usual }] : []))
      .toSorted((a, b) => (a.event.at - b.event.at || a.rank - b.rank) * (descending ? -1 : 1))

  const items = []
  for (let [next] = heads(); next && items.length < limit; [next] = heads()) {
    items.push(next.event)
    marks.splice(2 * next.stream, 2, ...next.mark)
    streams[next.stream]!.shift()
  }
  return { items: yield* inPlanRounds(run, items), nextCursor: marksCursor(heads().length > 0 ? marks : undefined) }
})
