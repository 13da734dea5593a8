/** What needs a person now, and how runs have fared lately. */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type { Principal } from "../../auth/Principal.ts"
import { waitReasons } from "../../store/entries.ts"
import { countMatches, findMatches } from "../../store/listing/matches.ts"
import { allFlows, findFailureGroups, findTallies, startOf, windows } from "../../store/listing/tallies.ts"
import { findNewest } from "../../store/listing/watermark.ts"
import { authorise } from "../access/permissions.ts"
import { showActivity } from "./activity.ts"
import { countOf, mostCounted, resolveFilter } from "../search/filters.ts"
import { RunIndex } from "../search/RunIndex.ts"
import { showMatches } from "../search/runList.ts"

const shownRuns = 5
const shownGroups = 50

const needs = [
  { kind: "quarantined", filter: { status: "quarantined" } },
  { kind: "unknown", filter: { unknown: true } },
  { kind: "rollback", filter: { rollbackOwed: true } },
  { kind: "failure", filter: { waitReason: waitReasons.failure } },
  { kind: "unregistered", filter: { waitReason: waitReasons.notRegistered } },
  { kind: "unserved", filter: { waitReason: waitReasons.noWorker } },
  { kind: "retrying", filter: { waitReason: waitReasons.retry } },
  { kind: "overdue", filter: { overdue: true } }
] as const

const attend = Effect.fnUntraced(function* (need: (typeof needs)[number]) {
  const filter = yield* resolveFilter(need.filter)
  const found = yield* countMatches(filter, mostCounted + 1)
  // The descendants of one held run would crowd out the runs that a person can act on.
  const sample = { ...filter, hasOwnCause: need.kind === "quarantined" }
  const shown = found === 0 ? [] : yield* showMatches((yield* findMatches(sample, "newest", shownRuns)).matches, filter)
  return { ...need, ...countOf(found), runs: shown.map(({ summary }) => summary) }
})

/** If the database cannot be written, the charts stop at the last moment when it could. */
export const getOverview = Effect.fnUntraced(function* (principal: Principal, name: keyof typeof windows = "24h") {
  yield* authorise(principal, "read runs")
  const newest = (yield* (yield* RunIndex).catchUp) ?? (yield* findNewest)
  const window = windows[name]
  const from = startOf(window, yield* Clock.currentTimeMillis)
  const failures = (yield* findFailureGroups(window.step, from, shownGroups)).map((group) => ({
    ...group,
    filter: { status: "failed" as const, flow: group.flow, fault: group.fault, endedFrom: from }
  }))
  return {
    window: name,
    from,
    stepMs: window.step,
    hasRuns: newest > 0,
    attention: yield* Effect.forEach(needs, attend),
    failures,
    ...showActivity(yield* findTallies([allFlows], window.step, from), window, from)
  }
})
